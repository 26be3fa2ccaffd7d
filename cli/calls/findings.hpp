#pragma once

#include <prof/calls.hpp>
#include <prof/formats/page.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace prof::cli {

/// All that `prof calls` prints.
struct CallFindings {
    std::vector<std::string> command;
    int exit_status = 0;
    CallProfile profile;
    std::map<std::string, std::vector<VariantResult>> variants;  ///< By function.
};

std::string calls_json(const CallFindings& findings);
/// `with_curves` adds the charts that text has no room for.
formats::Page calls_page(const CallFindings& findings, bool with_curves);

// Figures that every format derives alike.

inline constexpr std::uint64_t small_size = 16;
double small_share(const FunctionCalls& function);

struct CallTime {
    double total_ns = 0;
    std::uint64_t covered_calls = 0;  ///< Those in size ranges with at least one timing.
    std::uint64_t timed_calls = 0;
};
CallTime call_time(const FunctionCalls& function);

/// Calls by the alignment of their first or second address.
std::map<std::uint32_t, std::uint64_t> calls_by_alignment(const FunctionCalls& function,
                                                          std::uint32_t CallsOfAlignment::*address);

/// The least time among the variants that ran.
double fastest(const std::vector<VariantResult>& results, double VariantResult::*time);

}  // namespace prof::cli
