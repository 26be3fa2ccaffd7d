#include "ingest/stack_builder.hpp"

#include <algorithm>

namespace prof::ingest {
namespace {

using unwind::Machine;
using unwind::Rule;
using unwind::Step;

constexpr unsigned cache_bits = 14;
constexpr std::uint64_t kernel_version = UINT64_MAX;
constexpr std::size_t deepest_stack = 8192;  // What the largest dump can hold.
constexpr std::size_t word = sizeof(std::uint64_t);

std::uint64_t word_at(base::Bytes words, std::size_t number) {
    return base::load<std::uint64_t>(words.data() + number * word);
}

Machine machine_named(std::string_view architecture) {
    if (architecture == "x86_64") return Machine::x86_64;
    return architecture == "aarch64" || architecture == "arm64" ? Machine::aarch64 : Machine::other;
}

StackEnd end_for(Step step) {
    switch (step) {
        case Step::outermost:
            return StackEnd::root;
        case Step::past_dump:
            return StackEnd::dump_too_small;
        case Step::other_stack:
            return StackEnd::alternate_stack;
        case Step::no_information:
            return StackEnd::no_unwind_info;
        case Step::no_binary:
            return StackEnd::missing_binary;
        default:
            return StackEnd::bad_frame;
    }
}

// Asking for more of the stack helps only if the kernel gave all that was asked for.
StackEnd why_dump_ends(const wire::Sample& sample, const perf_event_attr& attributes) {
    if ((sample.misc & wire::misc_shortened) != 0) return StackEnd::overload;
    constexpr std::uint32_t surely_fits = 60 << 10;  // A whole record has 64 KiB.
    const bool is_full = sample.stack.size() >= std::min(attributes.sample_stack_user, surely_fits);
    return is_full ? StackEnd::dump_too_small : StackEnd::no_user_stack;
}

}  // namespace

StackBuilder::StackBuilder(Profile& profile, ModuleCatalog& catalog)
    : profile_(profile), catalog_(catalog), cache_(std::size_t{1} << cache_bits) {}

StackBuilder::CacheLine& StackBuilder::cache_line(std::uint64_t version, std::uint64_t address) noexcept {
    ++statistics_.look_ups;
    return cache_[(address + (version << 40)) * 0x9e3779b97f4a7c15 >> (64 - cache_bits)];
}

void StackBuilder::forget_addresses() {
    std::fill(cache_.begin(), cache_.end(), CacheLine{});
}

inline StackBuilder::Site StackBuilder::user_site(const AddressSpace& space, std::uint64_t address) {
    CacheLine& line = cache_line(space.version(), address);
    if (line.address != address || line.version != space.version())
        line = {address, space.version(), look_up(space, address)};
    return line.site;
}

StackBuilder::Site StackBuilder::look_up(const AddressSpace& space, std::uint64_t address) {
    ++statistics_.cache_misses;
    const Mapping* mapping = space.find(address);
    if (mapping == nullptr) return {};
    const LocationId location = mapping->module->locate(address, address - mapping->start + mapping->offset);
    sites_.resize(profile_.locations.size());
    KnownSite& known = sites_[index(location)];
    if (known.rule == nullptr)
        known = {mapping->module, &mapping->module->rule(profile_.locations[location].address)};
    return {location, known.rule};
}

LocationId StackBuilder::kernel_location(std::uint64_t address) {
    CacheLine& line = cache_line(kernel_version, address);
    if (line.address != address || line.version != kernel_version) {
        ++statistics_.cache_misses;
        line = {address, kernel_version, {or_unknown(catalog_.kernel().locate(address), address)}};
    }
    return line.site.location;
}

LocationId StackBuilder::or_unknown(LocationId location, std::uint64_t address) {
    if (location == none<LocationId>) location = catalog_.unknown().locate(address, address);
    sites_.resize(profile_.locations.size());
    return location;
}

LocationId StackBuilder::locate(const Task& task, std::uint64_t address) {
    const LocationId location = user_site(*task.space, address).location;
    if (location != none<LocationId>) return location;
    return address >> 63 != 0 ? kernel_location(address) : or_unknown(location, address);
}

StackId StackBuilder::placeholder(std::string_view name) {
    // No code is at the last address.
    frames_ = {or_unknown(catalog_.unknown().locate_symbol(UINT64_MAX, binary::Symbol{0, 0, name}), 0)};
    return intern(StackEnd::not_recorded, 0);
}

StackId StackBuilder::build(const wire::Sample& sample, const perf_event_attr& attributes, const Task& task) {
    const int mode = sample.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    Chain chain;
    base::Bytes* part = mode == PERF_RECORD_MISC_KERNEL ? &chain.kernel : &chain.user;
    for (base::Bytes rest = sample.call_chain; !rest.empty(); rest = rest.subspan(word)) {
        if (const std::uint64_t entry = word_at(rest, 0); entry >= PERF_CONTEXT_MAX) {
            part = entry == PERF_CONTEXT_KERNEL ? &chain.kernel
                   : entry == PERF_CONTEXT_USER ? &chain.user
                                                : nullptr;
        } else if (part != nullptr) {
            *part = {part->empty() ? rest.data() : part->data(), part->size() + word};
        }
    }

    // The sample's own address is the leaf: a precise event knows it better than the chain does.
    frames_.clear();
    if (mode == PERF_RECORD_MISC_KERNEL) {
        frames_.push_back(kernel_location(sample.ip));
        for (std::size_t at = 1; at < chain.kernel.size() / word; ++at) {
            frames_.push_back(kernel_location(word_at(chain.kernel, at) - 1));
        }
    }
    const bool has_callers = (attributes.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) != 0;
    const bool on_host = mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER;
    StackEnd end = has_callers ? StackEnd::no_user_stack : StackEnd::not_recorded;
    if (has_callers && on_host) end = add_user_frames(sample, attributes, task, chain.user);
    if (mode != PERF_RECORD_MISC_KERNEL) {
        frames_.resize(std::max<std::size_t>(frames_.size(), 1));
        frames_[0] =
            or_unknown(on_host ? user_site(*task.space, sample.ip).location : none<LocationId>, sample.ip);
    }
    if (end == StackEnd::dump_too_small) end = why_dump_ends(sample, attributes);
    return intern(end, task.tid);
}

StackEnd StackBuilder::add_user_frames(const wire::Sample& sample, const perf_event_attr& attributes,
                                       const Task& task, base::Bytes chain) {
    const AddressSpace& space = *task.space;
    const bool in_kernel = !frames_.empty();
    if (!machine_) machine_ = machine_named(profile_.origin.architecture);
    if (sample.register_abi == PERF_SAMPLE_REGS_ABI_64 && *machine_ != Machine::other &&
        (attributes.sample_type & PERF_SAMPLE_STACK_USER) != 0) {
        unwind::Walker walker(
            *machine_, unwind::to_dwarf_registers(*machine_, attributes.sample_regs_user, sample.registers),
            sample.stack);
        return walk(walker, space, chain);
    }
    const bool call_stack_in_branches = (attributes.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0 &&
                                        (attributes.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0;
    if (in_kernel && chain.empty()) {
        const bool kernel_thread = space.empty() && sample.register_abi == PERF_SAMPLE_REGS_ABI_NONE;
        if (call_stack_in_branches && !kernel_thread) return follow_branches(space, sample.branches);
        return kernel_thread ? StackEnd::root : StackEnd::no_user_stack;
    }
    const Site leaf = user_site(space, chain.empty() ? sample.ip : word_at(chain, 0));
    if (leaf.rule == nullptr) return in_kernel ? StackEnd::no_user_stack : StackEnd::frame_pointer_lost;
    frames_.push_back(leaf.location);
    if (call_stack_in_branches) return follow_branches(space, sample.branches);
    if (chain.empty()) return StackEnd::no_unwind_info;
    const StackEnd end = follow_chain(space, chain.subspan(word), leaf, false);
    const std::size_t limit =
        attributes.sample_max_stack != 0 ? attributes.sample_max_stack : PERF_MAX_STACK_DEPTH;
    return end != StackEnd::root && frames_.size() >= limit ? StackEnd::depth_limit : end;
}

// With a chain as well, the tables bridge only the innermost frames that have no frame pointer, such as a
// leaf's.
StackEnd StackBuilder::walk(unwind::Walker& walker, const AddressSpace& space, base::Bytes chain) {
    const std::size_t kernel_frames = frames_.size();
    const auto sampled_frame_pointer = walker.frame_pointer();
    bool by_frame_pointer = false;
    while (frames_.size() < deepest_stack) {
        const Site site = user_site(space, walker.address());
        if (site.rule == nullptr) {
            // During exec, the registers are still the old program's.
            if (frames_.size() == kernel_frames && kernel_frames > 0) return StackEnd::no_user_stack;
            return by_frame_pointer || frames_.empty() ? StackEnd::no_unwind_info : StackEnd::bad_frame;
        }
        if (by_frame_pointer && !site.rule->trampoline) {
            const binary::Binary* binary = module_of(site.location)->binary();
            const std::uint64_t return_address = profile_.locations[site.location].address + 1;
            if (binary != nullptr && !unwind::follows_call(*binary, return_address))
                return StackEnd::no_unwind_info;
        }
        const bool planted = site.rule->trampoline && walker.at_return_address();
        frames_.push_back(
            planted ? or_unknown(user_site(space, walker.address() + 1).location, walker.address() + 1)
                    : site.location);
        if (!chain.empty() && !site.rule->off_chain && walker.frame_pointer() == sampled_frame_pointer) {
            const StackEnd end = follow_chain(space, chain.subspan(word), site, true);
            const bool at_limit = kernel_frames + chain.size() / word >= PERF_MAX_STACK_DEPTH;
            return end != StackEnd::root && at_limit ? StackEnd::depth_limit : end;
        }
        const Step step = walker.step(*site.rule);
        if (step == Step::past_dump && !chain.empty())
            return is_thread_start() ? StackEnd::root : StackEnd::frame_pointer_lost;
        if (step != Step::moved) return end_for(step);
        by_frame_pointer = site.rule->kind == Rule::Kind::frame_pointer;
    }
    return StackEnd::depth_limit;
}

// `site` is the frame whose callers these are. `strict` stops where the chain would pass over a caller; a
// perf.data's chains are kept as perf shows them.
StackEnd StackBuilder::follow_chain(const AddressSpace& space, base::Bytes callers, Site site, bool strict) {
    for (std::size_t at = 0; at < callers.size() / word; ++at) {
        if (site.rule->kind == Rule::Kind::outermost || (strict && site.rule->off_chain)) break;
        const Site caller = user_site(space, word_at(callers, at) - 1);
        if (caller.rule == nullptr) break;
        frames_.push_back(caller.location);
        site = caller;
    }
    if (site.rule->kind == Rule::Kind::outermost || is_thread_start()) return StackEnd::root;
    return site.rule->kind == Rule::Kind::no_binary ? StackEnd::unverified : StackEnd::frame_pointer_lost;
}

// The hardware keeps the latest calls that have not returned; whether that is all of them is not known.
StackEnd StackBuilder::follow_branches(const AddressSpace& space, base::Bytes branches) {
    for (; !branches.empty(); branches = branches.subspan(sizeof(perf_branch_entry))) {
        const Site caller = user_site(space, word_at(branches, 0));
        if (caller.rule == nullptr) break;
        frames_.push_back(caller.location);
    }
    return StackEnd::unverified;
}

// libc is mostly built without frame pointers, so a chain ends in its start-up code, a frame or two early.
bool StackBuilder::is_thread_start() const {
    const auto name = [&](std::size_t from_end) -> std::string_view {
        if (frames_.size() < from_end) return {};
        const FunctionId function = profile_.locations[frames_[frames_.size() - from_end]].function;
        if (function == none<FunctionId>) return {};  // The kernel's, and not named yet.
        return profile_.functions[function].symbol;
    };
    const std::string_view last = name(1);
    return last == "start_thread" || last.starts_with("__libc_start_") || name(2) == "main";
}

StackId StackBuilder::intern(StackEnd end, std::int32_t tid) {
    RecentStack& recent = recent_[static_cast<std::uint32_t>(tid) % recent_.size()];
    std::size_t depth = 0;
    const std::size_t comparable = recent.end == end ? std::min(recent.frames.size(), frames_.size()) : 0;
    while (depth < comparable && recent.frames[depth].first == frames_[frames_.size() - 1 - depth]) ++depth;
    recent.end = end;
    recent.frames.resize(depth);
    for (; depth < frames_.size(); ++depth) {
        const LocationId location = frames_[frames_.size() - 1 - depth];
        const StackId parent = depth > 0 ? recent.frames.back().second : none<StackId>;
        // Outermost frames have no parent to tell their ends apart, so ids that no stack reaches stand in.
        const std::uint32_t context = index(parent) - (depth > 0 ? 0 : static_cast<std::uint32_t>(end));
        const StackId stack = stacks_.intern(base::pair_key(context, location), [&] {
            return profile_.stacks.add({parent, location, end});
        });
        recent.frames.emplace_back(location, stack);
    }
    return recent.frames.back().second;
}

}  // namespace prof::ingest
