#pragma once

#include <prof/export.h>
#include <prof/samples.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

// From samples to answers: a Summarizer sums them per distinct stack, and tables, trees, graphs, comparisons
// and warnings are drawn from its Summary. Later releases may add members and enumerators at the end.
namespace prof {

struct Cost {
    std::uint64_t samples = 0;
    std::uint64_t period = 0;

    Cost& operator+=(const Cost& other) noexcept {
        samples += other.samples;
        period += other.period;
        return *this;
    }
    bool operator==(const Cost&) const = default;
};

enum class SortKey : std::uint8_t {
    comm,
    pid,
    tid,
    cpu,
    dso,
    symbol,   ///< The real function that holds the instruction.
    inlined,  ///< The innermost inlined function.
    srcfile,
    srcline,
    data_address,
    data_cacheline,
    data_page,
    memory_level,
    tlb,
    snoop,
    latency,
    dso_from,  ///< With this or a later key, each branch of a sample counts as one sample of period 1.
    dso_to,
    symbol_from,
    symbol_to,
    srcline_from,
    srcline_to,
    mispredict,
    branch_cycles,
};
inline constexpr std::size_t sort_key_count = static_cast<std::size_t>(SortKey::branch_cycles) + 1;

/// As `prof report --sort` spells it.
PROF_API std::string_view sort_key_name(SortKey key) noexcept;

/// Both ends are included.
struct TimeRange {
    enum class Unit : std::uint8_t {
        clock,        ///< Nanoseconds, as in SampleBatch::time.
        since_start,  ///< Nanoseconds since the input's first sample.
        millionths,   ///< Of the time from an input's first sample to its last. Holds the input in memory.
    };
    Unit unit = Unit::clock;
    std::uint64_t first = 0;
    std::uint64_t last = UINT64_MAX;
};

/// A sample must match an item of every list that is not empty.
struct Filter {
    std::vector<std::string> events;  ///< See is_named().
    std::vector<TimeRange> times;
    std::vector<int> cpus;
    std::vector<int> pids;
    std::vector<int> tids;
    std::vector<std::string> comms;
    std::vector<std::string> dsos;     ///< The sampled instruction's module, by name or path.
    std::vector<std::string> symbols;  ///< The sampled instruction's function; see is_named().
};

/// Whether a user who types `name` means this event: letter case is ignored, and modifiers may be left out.
PROF_API bool is_named(const SampledEvent& event, std::string_view name);
/// The same for a function: its symbol, or its name with or without parameters and template arguments.
PROF_API bool is_named(const Function& function, std::string_view name);

struct SummaryOptions {
    Filter filter;
    /// The keys that tables will be sorted by. Samples are always told apart by event, thread name and stack;
    /// by thread, CPU, memory access or branch only if a key here needs it.
    std::vector<SortKey> keys;
    bool keep_samples = false;  ///< Also fill Summary::samples, for outputs that show time.
    bool by_latency =
        false;  ///< Take each sample's weight for its period; events then have the unit "cycles".
};

enum class DetailId : std::uint32_t {};

/// What SummaryOptions::keys asked to tell apart; the other members keep their defaults.
struct SampleDetail {
    std::int32_t cpu = -1;
    std::uint64_t data_address = 0;
    std::uint64_t data_source = 0;
    std::uint64_t weight = 0;
    Branch branch{none<LocationId>, none<LocationId>};
};

/// The samples that are alike.
struct SampleSum {
    EventId event{};
    ThreadId thread{};  ///< Without the key pid or tid, one thread stands for all of its name.
    StackId stack{};
    DetailId detail{};
    Cost cost;
};

struct EventSummary {
    bool selected = true;  ///< By Filter::events.
    Cost cost;             ///< Of the samples that pass the filter.
    Cost unfiltered;       ///< Of those that pass its times and CPUs alone: what shares are shares of.
    /// The samples of `cost` by how their stack ends, indexed by StackEnd.
    std::vector<std::uint64_t> stack_ends = std::vector<std::uint64_t>(stack_end_count);
};

struct Summary {
    Profile profile;  ///< Of all the inputs. Its origin has what they agree on.
    Table<EventId, EventSummary> events;
    std::vector<SampleSum> sums;
    Table<DetailId, SampleDetail> details;
    SampleBatch samples;  ///< With keep_samples: those that pass the filter, input after input.
    Filter filter;
    std::vector<SortKey> keys;
    std::uint32_t inputs = 0;
    std::uint64_t duration = 0;  ///< In ns, from the first sample to the last of the longest input.
};

/// Sums samples, in memory that follows the distinct stacks. Inputs merge by build id and event name:
///
///     Summarizer summarizer;
///     for (const auto& path : paths) summarizer.end_input(read_recording(path, summarizer));
///     const Summary summary = summarizer.finish();
class PROF_API Summarizer : public SampleSink {
public:
    explicit Summarizer(SummaryOptions options = {});
    ~Summarizer() override;

    void consume(const Profile& profile, const SampleBatch& batch) override;
    /// Takes the final tables of the samples consumed since the previous call.
    void end_input(Profile profile);
    /// To be called once, last.
    Summary finish();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Whether inlined functions count as frames of a stack.
enum class Inlines : std::uint8_t { hide, show };

/// Appends the frames at a location, innermost first: at least one, and last the real function's.
PROF_API void append_frames(const Profile& profile, LocationId location, Inlines inlines,
                            std::vector<Frame>& frames);

/// Stands in trees and graphs for the callers that a truncated stack lacks.
inline constexpr FunctionId truncated_callers = none<FunctionId>;

/// The names that every output shows. The profile must outlive this, and gain no functions meanwhile.
class PROF_API FunctionNames {
public:
    explicit FunctionNames(const Profile& profile);

    /// Function::name, with parameters where overloads would look alike; "[truncated]" for truncated_callers.
    const std::string& operator[](FunctionId function) const noexcept;
    /// For an inlined function that is also called, the called one; else the function itself.
    FunctionId canonical(FunctionId function) const noexcept;

private:
    const Profile* profile_;
    std::vector<std::string> with_parameters_;
    std::vector<FunctionId> canonical_;
};

/// Whether the angle brackets in a function's name hold template arguments, as opposed to any text.
PROF_API bool is_template(const Function& function) noexcept;
/// Shortens template arguments to "<...>", except for those that tell two of the names apart.
PROF_API std::vector<std::string> fold_templates(std::span<const std::string> names);

struct Cell {
    std::string text;
    FunctionId function = none<FunctionId>;  ///< For a key that names a function.
};

struct Row {
    std::vector<Cell> cells;  ///< One for each key.
    Cost self;
    Cost total;  ///< Of the samples with this row anywhere in their stack, each counted once.
};

struct TableOptions {
    bool by_total = false;     ///< Order and limit the rows by total period, not by self period.
    double least_percent = 0;  ///< Leave out rows with a smaller share.
};

/// Rows by falling cost. Throws if the summary was made without a key that needs samples told apart.
PROF_API std::vector<Row> tabulate(const Summary& summary, EventId event, std::span<const SortKey> keys,
                                   const TableOptions& options = {});

struct CallTreeOptions {
    /// From the callers' side a node's children are what it calls; from the callees' side, what calls it.
    enum class Side : std::uint8_t { callers, callees };
    Side side = Side::callers;
    Inlines inlines = Inlines::show;
    /// Start at this function's outermost call in each stack, rather than at the stack's end.
    std::optional<FunctionId> start;
    bool fold_recursion = false;  ///< One node for a function that calls itself directly.
    /// Leave out nodes with a smaller total, or at a greater depth. Without either limit, the callees' side
    /// can have a node for each frame of each distinct stack.
    std::uint64_t least_period = 0;
    std::uint32_t most_depth = UINT32_MAX;
};

struct CallNode {
    FunctionId function{};    ///< May be truncated_callers.
    std::uint32_t depth = 0;  ///< 0 for a root.
    Cost self;                ///< From the callees' side, only roots have any.
    Cost total;
    bool recursive = false;  ///< Stands for several nested calls.
};

/// Nodes in the order of an outline: each before its children, and siblings by falling total.
PROF_API std::vector<CallNode> call_tree(const Summary& summary, EventId event,
                                         const CallTreeOptions& options = {});

/// Who calls whom. A sample counts once for a function or call, however often its stack holds it.
struct CallGraph {
    struct Node {
        FunctionId function{};  ///< Canonical; may be truncated_callers.
        Cost self;
        Cost total;
    };
    struct Call {
        FunctionId caller{};
        FunctionId callee{};
        Cost cost;
    };
    std::vector<Node> nodes;  ///< By falling total.
    std::vector<Call> calls;  ///< By falling cost.
};

PROF_API CallGraph call_graph(const Summary& summary, EventId event, Inlines inlines = Inlines::show);

struct Change {
    Cost before;
    Cost after;
    /// Of the period: -50 for halved. Empty for what had no cost before.
    std::optional<double> percent;
    bool within_noise = false;  ///< Less than three standard errors of the sampling.
};

/// One event in two summaries.
struct Comparison {
    struct Entry {
        std::string name;
        bool is_template = false;
        Change self;
        Change total;
    };
    EventId before_event{};
    EventId after_event{};
    Change whole;
    std::vector<Entry> functions;  ///< Real functions, by falling size of the change in self period.
};

/// Names, indexed by FunctionId, that are equal where two builds have the same function: without the suffixes
/// of a compiler's clones, and with parameters where either build has overloads.
struct MatchedNames {
    std::vector<std::string> before;
    std::vector<std::string> after;
};
PROF_API MatchedNames match_names(const Profile& before, const Profile& after);

/// Compares each selected event that both summaries have. Throws if there is none.
PROF_API std::vector<Comparison> compare(const Summary& before, const Summary& after);

/// A reason to trust a summary less.
struct Warning {
    enum class Kind : std::uint8_t { incomplete, loss, few_samples, truncated_stacks, missing_symbols, note };
    Kind kind = Kind::note;
    std::string cause;   ///< A sentence or two; untrusted, like the names in it.
    std::string remedy;  ///< May be empty.
};

/// What every output for readers must show, gravest first.
PROF_API std::vector<Warning> warnings(const Summary& summary);

}  // namespace prof
