#pragma once

#include <prof/import.hpp>

#include <cstdint>

#include "perfdata/byte_stream.hpp"
#include "perfdata/description.hpp"

namespace prof::formats::perfdata {

/// Whether the marks that perf leaves after draining its rings may be used to put records in order.
enum class Rounds : std::uint8_t { follow, ignore };

/// Splits streams into records, hands the kernel's to the importer, and acts on perf's own.
class RecordReader {
public:
    RecordReader(RecordImporter& importer, Description& description, Rounds rounds)
        : importer_(importer), description_(description), rounds_(rounds) {}

    /// Reads to the end, or to damage past which no record can be found, and then marks the profile.
    void read(ByteStream& stream);
    /// Adds notes on what was passed over.
    void note_skipped();

private:
    class Decompressor;

    /// Handles each whole record that the stream has. `decompressor` is null inside compressed data.
    void drain(ByteStream& stream, Decompressor* decompressor);
    void handle_own(std::uint32_t type, base::Bytes record, ByteStream& stream, Decompressor* decompressor);
    void bound_memory(const ByteStream& stream);

    RecordImporter& importer_;
    Description& description_;
    Rounds rounds_;
    std::uint64_t record_count_ = 0;
    std::uint64_t trace_bytes_ = 0;
    std::uint64_t unknown_records_ = 0;
    std::uint32_t unknown_type_ = 0;
};

}  // namespace prof::formats::perfdata
