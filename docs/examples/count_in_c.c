/* Counts a stretch of code with counters, and again as a named region. */
#include <prof/prof.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void touch_memory(void) {
    static volatile char memory[1 << 20];
    for (size_t offset = 0; offset < sizeof memory; offset += 4096) memory[offset] = 1;
}

int main(void) {
    prof_counters* counters = NULL;
    prof_regions* regions = NULL;
    if (prof_counters_open("page-faults,cycles", NULL, &counters) != PROF_OK ||
        prof_regions_open("page-faults", &regions) != PROF_OK) {
        fprintf(stderr, "%s\n", prof_last_error());
        return 1;
    }

    prof_region_begin(regions, "touch");
    prof_counters_start(counters);
    touch_memory();
    prof_counters_stop(counters);
    prof_region_end(regions);

    prof_counters_read(counters);
    for (size_t event = 0; event < prof_counters_size(counters); ++event) {
        prof_count count = {.size = sizeof count};
        if (prof_counters_check(counters, event) != PROF_OK) {
            fprintf(stderr, "%s\n", prof_last_error());
        } else if (prof_counters_get(counters, event, &count) == PROF_OK && count.status == PROF_COUNTED) {
            printf("%s: %" PRIu64 "\n", prof_counters_name(counters, event), count.value);
        }
    }

    char* table = NULL;
    if (prof_regions_report(regions, PROF_TABLE, &table) == PROF_OK) fputs(table, stdout);
    free(table);
    prof_regions_close(regions);
    prof_counters_close(counters);
    return 0;
}
