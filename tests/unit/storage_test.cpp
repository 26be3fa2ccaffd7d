#include <fmt/core.h>
#include <sys/mman.h>
#include <prof/recording.hpp>

#include <boost/test/unit_test.hpp>

#include "base/file.hpp"
#include "random_profile.hpp"

using namespace prof;

namespace {

using Lines = std::vector<std::string>;

/// A recording in memory.
class Written {
public:
    Written() : file_(memfd_create("recording", 0)), writer(fmt::format("/dev/fd/{}", file_.get())) {}
    std::string bytes() const { return base::read_file(fmt::format("/dev/fd/{}", file_.get())).value(); }

private:
    base::Descriptor file_;

public:
    RecordingWriter writer;
};

struct Loaded {
    Profile profile;
    SampleBatch samples;
};

Loaded load(std::string_view bytes, std::size_t most_per_read = 1 << 20) {
    SampleCollector collector;
    const ByteSource source = [&](std::span<std::uint8_t> buffer) {
        const std::size_t size = std::min({buffer.size(), bytes.size(), most_per_read});
        std::copy_n(bytes.begin(), size, buffer.begin());
        bytes.remove_prefix(size);
        return size;
    };
    Profile profile = read_recording(source, collector);
    return {std::move(profile), collector.samples()};
}

std::string record_at_random(std::uint64_t seed, int flushes, std::size_t most_samples, Loaded& original) {
    test::RandomProfile random(seed);
    Written file;
    SampleCollector collector;
    for (int flush = 0; flush < flushes; ++flush) {
        const SampleBatch batch = random.grow(random.below(most_samples));
        file.writer.consume(random.profile, batch);
        collector.consume(random.profile, batch);
        if (random.below(4) != 0) file.writer.flush(random.profile);
    }
    file.writer.finish(random.profile);
    original = {random.profile, collector.samples()};
    BOOST_REQUIRE(file.writer.bytes_written() == file.bytes().size());
    return file.bytes();
}

template <class Value>
std::string field(const Value& value) {
    if constexpr (std::is_enum_v<Value> || std::is_integral_v<Value>) {
        return std::to_string(static_cast<std::uint64_t>(value)) + ' ';
    } else {
        return std::string(value.begin(), value.end()) + ' ';
    }
}

template <class... Values>
std::string row(const Values&... values) {
    return (field(values) + ...);
}

Lines table_rows(const Profile& profile) {
    Lines rows = profile.notes;
    for (const SampledEvent& e : profile.events)
        rows.push_back(
            row(e.name, e.unit, e.frequency, e.period, e.type, e.config, e.sample_type, e.tracepoint_format));
    for (const Thread& t : profile.threads) rows.push_back(row(t.pid, t.tid, t.name));
    for (const Module& m : profile.modules)
        rows.push_back(row(m.path, m.name, m.build_id, m.kind, m.symbols, m.checksum));
    for (const SourceFile& f : profile.files)
        rows.push_back(row(f.path, f.size, f.checksum, f.newer_than_binary));
    for (const Function& f : profile.functions)
        rows.push_back(row(f.module, f.kind, f.address, f.size, f.symbol, f.name));
    for (const Frame& f : profile.frames) rows.push_back(row(f.function, f.file, f.line, f.inlined_into));
    for (const Location& l : profile.locations)
        rows.push_back(row(l.module, l.address, l.function, l.frame, l.lines_pending));
    for (const Stack& s : profile.stacks) rows.push_back(row(s.parent, s.location, s.end));
    for (const FunctionCode& code : profile.code) {
        rows.push_back(row(code.function, code.bytes));
        for (const auto& run : code.lines) rows.push_back(row(run.address, run.frame));
        for (const auto& target : code.targets) rows.push_back(row(target.address, target.symbol));
    }
    return rows;
}

Lines sample_rows(const SampleBatch& s) {
    Lines rows;
    for (std::size_t i = 0; i < s.size(); ++i) {
        const auto optional = [&](const auto& column) {
            return column.empty() ? decltype(+column[i]){} : column[i];
        };
        rows.push_back(row(s.time[i], s.event[i], s.thread[i], s.cpu[i], s.period[i], s.stack[i],
                           s.load_bias[i], optional(s.data_address), optional(s.data_source),
                           optional(s.weight)));
        if (!s.payload.empty()) rows.back().append(s.payload[i].begin(), s.payload[i].end());
        if (s.branches.empty()) continue;
        for (const Branch& b : s.branches[i])
            rows.back() += row(b.from, b.to, b.mispredicted, b.predicted, b.cycles);
    }
    return rows;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(storage_format)

BOOST_AUTO_TEST_CASE(every_field_survives_a_round_trip) {
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        Loaded original;
        const std::string bytes = record_at_random(seed, 1 + seed % 9, 200, original);
        const Loaded loaded = load(bytes, seed % 2 == 0 ? 7 : 1 << 20);
        BOOST_TEST_CONTEXT("seed " << seed) {
            BOOST_TEST(loaded.profile.complete);
            BOOST_TEST((loaded.profile.origin == original.profile.origin));
            BOOST_TEST((loaded.profile.losses == original.profile.losses));
            BOOST_TEST((table_rows(loaded.profile) == table_rows(original.profile)));
            BOOST_TEST((sample_rows(loaded.samples) == sample_rows(original.samples)));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
