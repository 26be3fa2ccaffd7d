// Counts nested regions, and prints their totals.
#include <prof/regions.hpp>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

int main() {
    prof::Regions regions("task-clock,page-faults,{cycles,instructions}");
    for (int round = 0; round < 3; ++round) {
        const prof::Region whole(regions, "round");
        std::vector<int> numbers(1'000'000);
        std::iota(numbers.rbegin(), numbers.rend(), 0);

        const prof::Region sorting(regions, "sort");
        std::sort(numbers.begin(), numbers.end());
    }
    std::fputs(regions.report().table().c_str(), stdout);
}
