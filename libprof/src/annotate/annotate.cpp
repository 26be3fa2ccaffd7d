#include <fmt/core.h>
#include <prof/annotate.hpp>
#include <prof/error.hpp>

#include <map>
#include <unordered_map>

#include "annotate/costs.hpp"
#include "annotate/instructions.hpp"
#include "annotate/lines.hpp"

namespace prof {
namespace {

using annotation::Instruction;

/// The self costs of the sampled instructions.
struct SelfCosts {
    std::vector<EventId> events;
    EventCosts total;
    std::map<FunctionId, std::unordered_map<LocationId, EventCosts>> by_function;

    explicit SelfCosts(const Summary& summary) {
        std::vector<std::size_t> column(summary.events.size());
        for (std::uint32_t number = 0; number < summary.events.size(); ++number) {
            const EventSummary& event = summary.events[EventId{number}];
            if (event.cost.samples == 0) continue;
            column[number] = events.size();
            events.push_back(EventId{number});
            total.push_back(event.unfiltered);
        }
        for (const SampleSum& sum : summary.sums) {
            const LocationId location = summary.profile.stacks[sum.stack].location;
            EventCosts& costs = by_function[summary.profile.locations[location].function][location];
            costs.resize(events.size());
            costs[column[index(sum.event)]] += sum.cost;
        }
    }
};

std::unique_ptr<annotation::Disassembler> make_disassembler(const std::string& architecture,
                                                            AssemblySyntax syntax) {
    if (architecture == "x86_64") return annotation::make_x86_64_disassembler(syntax);
    if (architecture == "aarch64" || architecture == "arm64") return annotation::make_aarch64_disassembler();
    throw Error(ErrorCode::not_supported, architecture.empty()
                                              ? "the profile names no single architecture"
                                              : "prof disassembles x86-64 and aarch64, not " + architecture);
}

std::string why_no_code(const Profile& profile, const Function& function) {
    const Module& module = profile.modules[function.module];
    if (module.kind == ModuleKind::kernel) return "the kernel's code is not recorded.";
    if (module.kind == ModuleKind::jit) return "code made at run time is not recorded.";
    if (function.kind == FunctionKind::unknown || function.size == 0)
        return "no symbol or unwind table gives the bounds of this code.";
    return fmt::format(
        "the profile does not hold this function's code, and that build of {} is not on this machine. Give "
        "its folder with --symfs.",
        module.path);
}

class Annotator {
public:
    Annotator(const Summary& summary, const AnnotateOptions& options)
        : profile_(summary.profile), options_(options), costs_(summary), lines_(costs_.events.size()) {
        for (const FunctionCode& code : profile_.code) {
            if (!code.bytes.empty()) code_[code.function] = &code;
        }
    }

    Annotation run(std::span<const FunctionId> functions) {
        Annotation result{costs_.events, costs_.total};
        for (const FunctionId function : functions) result.functions.push_back(annotate(function));
        result.files = lines_.read_files(profile_, options_);
        return result;
    }

private:
    AnnotatedFunction annotate(FunctionId id) {
        const EventCosts nothing(costs_.events.size());
        AnnotatedFunction function{id, nothing, nothing};
        if (options_.assembly) disassemble(function);
        for (Instruction& instruction : function.instructions) instruction.costs = nothing;
        place_samples(function);
        annotation::fold(function, options_);
        for (const Instruction& instruction : function.instructions) {
            add_costs(function.total, instruction.costs);
            if (instruction.source.file == none<FileId>) {
                add_costs(function.without_lines, instruction.costs);
            } else {
                lines_.add(instruction.source, instruction.costs);
            }
        }
        return function;
    }

    void disassemble(AnnotatedFunction& function) {
        const auto code = code_.find(function.function);
        if (code == code_.end()) {
            function.no_code = why_no_code(profile_, profile_.functions[function.function]);
            return;
        }
        try {
            if (!disassembler_)
                disassembler_ = make_disassembler(profile_.origin.architecture, options_.syntax);
        } catch (const Error& error) {
            function.no_code = error.cause() + "." + (error.remedy().empty() ? "" : " " + error.remedy());
            return;
        }
        function.instructions = annotation::disassemble(profile_, *code->second, *disassembler_, options_);
    }

    /// A sample outside the disassembled code gets an instruction without text, so that none is lost.
    void place_samples(AnnotatedFunction& function) {
        std::vector<Instruction>& instructions = function.instructions;
        const std::uint64_t start = profile_.functions[function.function].address;
        const std::size_t size = instructions.empty() ? 0 : code_.at(function.function)->bytes.size();
        std::map<std::uint64_t, Instruction> outside;
        for (const auto& [id, costs] : costs_.by_function[function.function]) {
            const Location& location = profile_.locations[id];
            Instruction* instruction = nullptr;
            const auto after =
                std::ranges::upper_bound(instructions, location.address, {}, &Instruction::address);
            if (location.address - start < size && after != instructions.begin()) {
                instruction = &*std::prev(after);
            } else {
                instruction = &outside.insert({location.address, {location.address}}).first->second;
            }
            // The location's own line, so that these figures are those of a report by srcline.
            if (location.frame != none<FrameId> || instruction->text.empty())
                instruction->source =
                    annotation::paying_frame(profile_, location.frame, function.function, options_);
            add_costs(instruction->costs, costs);
        }
        for (auto& entry : outside) instructions.push_back(std::move(entry.second));
        std::ranges::stable_sort(instructions, {}, &Instruction::address);
    }

    const Profile& profile_;
    const AnnotateOptions& options_;
    SelfCosts costs_;
    annotation::LineTally lines_;
    std::unordered_map<FunctionId, const FunctionCode*> code_;
    std::unique_ptr<annotation::Disassembler> disassembler_;
};

}  // namespace

std::vector<SampledFunction> sampled_functions(const Summary& summary) {
    const SelfCosts costs(summary);
    std::vector<SampledFunction> functions;
    for (const auto& [id, locations] : costs.by_function) {
        SampledFunction function{id};
        for (const auto& location : locations) add_costs(function.self, location.second);
        for (std::size_t event = 0; event < costs.total.size(); ++event) {
            const auto whole = static_cast<double>(std::max<std::uint64_t>(costs.total[event].period, 1));
            function.share =
                std::max(function.share, static_cast<double>(function.self[event].period) / whole);
        }
        functions.push_back(std::move(function));
    }
    std::ranges::stable_sort(functions, annotation::is_hotter, &SampledFunction::self);
    return functions;
}

Annotation annotate(const Summary& summary, std::span<const FunctionId> functions,
                    const AnnotateOptions& options) {
    return Annotator(summary, options).run(functions);
}

}  // namespace prof
