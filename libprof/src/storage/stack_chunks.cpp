// A sample with a new stack adds a chain of rows, each the parent of the next. A call site leads to few
// places, so a row is mostly written as its rank among what lately followed its parent's location.
#include <algorithm>

#include "base/id_map.hpp"
#include "storage/contents.hpp"

namespace prof::storage {
namespace {

/// A row's location number, doubled, plus 1 if it ends its chain. A sampled instruction nearly always does,
/// and a call site nearly never, so the length of a chain costs next to nothing.
using Step = std::uint64_t;

enum class ContextId : std::uint32_t {};

/// Tokens 0 and 1 say that the location is spelled out, and whether the chain ends.
constexpr std::uint8_t first_rank_token = 2;
constexpr std::size_t max_successors = 254;

/// For each location in a chunk, the steps that followed it there, the latest first.
class Successors {
public:
    /// What followed the chunk's row of that position.
    std::vector<Step>& after_row(std::size_t position) { return lists_[index(row_contexts_[position])]; }
    /// For a parent that is not in this chunk.
    std::vector<Step>& after_unknown() { return lists_.front(); }

    void add_row(std::uint64_t location) {
        row_contexts_.push_back(contexts_.intern(location, [&] {
            lists_.emplace_back();
            return static_cast<ContextId>(lists_.size() - 1);
        }));
    }
    static void promote(std::vector<Step>& list, std::size_t rank) {
        std::rotate(list.begin(), list.begin() + rank, list.begin() + rank + 1);
    }
    static void insert(std::vector<Step>& list, Step step) {
        if (list.size() == max_successors) list.pop_back();
        list.insert(list.begin(), step);
    }

private:
    base::IdMap<ContextId> contexts_;
    std::vector<ContextId> row_contexts_;
    std::vector<std::vector<Step>> lists_{1};
};

}  // namespace

void encode_stacks(ContentWriter& content, const Saving& saving, Rows rows) {
    WideWriter parents(content);
    ColumnWriter& ends = content.column();
    ColumnWriter& tokens = content.column();
    ReferenceWriter locations(content, saving.written.locations);
    const auto& stacks = saving.profile.stacks;
    Successors successors;
    bool starts_chain = true;
    for (auto row = rows.first; row < rows.end; ++row) {
        const Stack& stack = stacks[static_cast<StackId>(row)];
        const bool is_root = stack.parent == none<StackId>;
        if (starts_chain) parents.number(is_root ? 0 : row - index(stack.parent));
        if (is_root) ends.number(static_cast<unsigned>(stack.end));
        const bool ends_chain =
            row + 1 == rows.end || index(stacks[static_cast<StackId>(row + 1)].parent) != row;
        const Step step = Step{index(stack.location)} << 1 | (ends_chain ? 1 : 0);

        const std::uint64_t position = index(stack.parent) - rows.first;
        auto& list =
            position < row - rows.first ? successors.after_row(position) : successors.after_unknown();
        if (const std::size_t rank = std::find(list.begin(), list.end(), step) - list.begin();
            rank < list.size()) {
            tokens.byte(first_rank_token + rank);
            Successors::promote(list, rank);
        } else {
            tokens.byte(step & 1);
            locations.add(stack.location);
            Successors::insert(list, step);
        }
        successors.add_row(step >> 1);
        starts_chain = ends_chain;
    }
}

void decode_stacks(ContentReader& content, Loading& loading, Rows rows) {
    WideReader parents(content);
    ColumnReader ends = content.column();
    ColumnReader tokens = content.column();
    ReferenceReader locations(content);
    Successors successors;
    bool starts_chain = true;
    for (auto row = rows.first; row < rows.end; ++row) {
        const std::uint64_t back = starts_chain ? parents.number() : 1;
        Stack stack;
        if (back == 0) {
            stack.end = ends.enumerator(StackEnd::damaged);
        } else {
            stack.parent = loading.resolve<StackId>(row - back);
            stack.end = loading.profile.stacks[stack.parent].end;
        }

        const std::uint64_t position = row - rows.first - back;
        auto& list =
            position < row - rows.first ? successors.after_row(position) : successors.after_unknown();
        if (const std::uint8_t token = tokens.byte(); token < first_rank_token) {
            Successors::insert(list, locations.next() << 1 | token);
        } else {
            const std::size_t rank = token - first_rank_token;
            if (rank >= list.size()) reject("a stack repeats a step that was never taken");
            Successors::promote(list, rank);
        }
        const Step step = list.front();
        stack.location = loading.resolve<LocationId>(step >> 1);
        loading.add(loading.profile.stacks, row, stack);
        successors.add_row(step >> 1);
        starts_chain = (step & 1) != 0;
    }
}

}  // namespace prof::storage
