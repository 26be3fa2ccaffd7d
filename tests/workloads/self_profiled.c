#include <prof/self_profile.h>

#include "known_counts.h"

int main(void) {
    touch_pages(1);
    PROFILE_BEGIN();
    touch_pages(1000);
    PROFILE_START();
    touch_pages(100);
    PROFILE_SNAP();
    touch_pages(200);
    PROFILE_REPORT();
    PROFILE_STOP();
    touch_pages(1000);
    PROFILE_REPORT();
    PROFILE_START();
    run_instructions(1000000);
    PROFILE_STOP();
    PROFILE_REPORT();
    PROFILE_END();
    return 0;
}
