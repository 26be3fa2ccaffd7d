// Writes a recording of a million samples with stacks as deep and diverse as a compiler's, and periods that
// vary as those of cycles do. Usage: html_samples OUTPUT
#include <prof/recording.hpp>

#include <cmath>
#include <cstdio>
#include <random>
#include <unordered_map>

namespace {

using namespace prof;

constexpr std::uint32_t sample_count = 1'000'000;
constexpr std::uint32_t function_count = 20'000;
constexpr std::uint32_t thread_count = 200;
constexpr std::uint32_t most_callees = 24;
constexpr std::size_t most_depth = 120;

class Compiler {
public:
    Compiler() {
        profile.origin.command = "a synthetic compiler";
        profile.events.add({.name = "cycles", .frequency = 999});
        const ModuleId module =
            profile.modules.add({"/none/cc", "cc", "", ModuleKind::user, Symbols::present});
        for (std::uint32_t number = 0; number < function_count; ++number) {
            const std::string name =
                "pass_" + std::to_string(random_() % 1000) + "_visit_" + std::to_string(number);
            const FunctionId id =
                profile.functions.add({module, FunctionKind::symbol, number << 8, 256, name, name});
            profile.locations.add({module, number << 8, id});
            for (std::uint32_t callee = 0; callee < most_callees; ++callee)
                callees_.push_back(skewed(function_count));
        }
        for (std::int32_t pid = 1; pid <= static_cast<std::int32_t>(thread_count); ++pid)
            profile.threads.add({pid, pid, "cc"});
    }

    /// Returns from some calls, and makes new ones.
    StackId next_stack() {
        if (random_() % 16 == 0) calls_.resize(std::min<std::size_t>(calls_.size(), 3));
        for (std::uint32_t returns = random_() % 16; returns > 0 && !calls_.empty(); --returns)
            calls_.pop_back();
        const std::size_t depth =
            std::min(calls_.size() + 1 + random_() % 12 + (calls_.size() < 8 ? 30 : 0), most_depth);
        while (calls_.size() < depth) {
            const StackId parent = calls_.empty() ? none<StackId> : calls_.back();
            const std::uint32_t caller = calls_.empty() ? 0 : index(profile.stacks[parent].location);
            const std::uint32_t choice = calls_.size() < 30 && random_() % 16 != 0 ? 0 : skewed(most_callees);
            const LocationId callee{callees_[caller * most_callees + choice]};
            const auto [entry, is_new] =
                stacks_.try_emplace(std::uint64_t{index(parent)} << 32 | index(callee));
            if (is_new) entry->second = profile.stacks.add({parent, callee});
            calls_.push_back(entry->second);
        }
        return calls_.back();
    }

    std::uint64_t next_period() { return 3'000'000 + random_() % 20'000; }

    Profile profile;

private:
    /// Low numbers are much likelier than high ones.
    std::uint32_t skewed(std::uint32_t count) {
        const double even = static_cast<double>(random_() % 1'000'000) / 1e6;
        return static_cast<std::uint32_t>(count * std::pow(even, 5));
    }

    std::mt19937 random_{1};
    std::vector<std::uint32_t> callees_;
    std::vector<StackId> calls_;
    std::unordered_map<std::uint64_t, StackId> stacks_;
};

}  // namespace

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    Compiler compiler;
    RecordingWriter writer(argv[1], 1);
    SampleBatch batch;
    for (std::uint32_t sample = 0; sample < sample_count; ++sample) {
        batch.time.push_back(std::uint64_t{sample + 1} * 1'001'001);
        batch.event.emplace_back();
        batch.thread.push_back(ThreadId{sample / (sample_count / thread_count)});
        batch.cpu.push_back(0);
        batch.period.push_back(compiler.next_period());
        batch.stack.push_back(compiler.next_stack());
        batch.load_bias.push_back(0);
    }
    writer.consume(compiler.profile, batch);
    writer.finish(compiler.profile);
    std::printf("%u\n", compiler.profile.stacks.size());
}
