#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "wire/decoder.hpp"

namespace prof::recorder {

/// Carries records from the reader thread to the ingest thread, in bounded memory. Past half its capacity it
/// shortens stack dumps, and at its capacity it drops samples. Maps and tasks are never dropped: they have a
/// reserve, and after that wait in their rings.
class RecordQueue {
public:
    static constexpr std::size_t block_bytes = 256 << 10;
    static constexpr std::size_t shortened_stack_bytes = 2048;

    /// Whole records, back to back.
    struct Parcel {
        std::shared_ptr<const void> owner;
        base::Bytes records;
    };
    struct Delivery {
        std::vector<Parcel> parcels;
        std::uint64_t complete_until = 0;  ///< No later delivery has an earlier record.
        bool last = false;
    };

    /// It must outlive every owner that it gives out.
    RecordQueue(wire::Decoder decoder, std::size_t capacity_bytes);

    // For the reader thread.
    /// Copies a record, but of a stack dump only the filled part.
    void add(base::Bytes record);
    bool reserve_is_spent() const noexcept { return bytes_in_use() >= capacity_ + capacity_ / 4; }
    void publish(std::uint64_t complete_until, bool last);

    // For the ingest thread.
    Delivery take(std::chrono::milliseconds patience);

    // For any thread.
    std::uint64_t dropped() const noexcept { return dropped_; }
    std::uint64_t shortened() const noexcept { return shortened_; }

private:
    std::size_t bytes_in_use() const noexcept { return blocks_in_use_ * block_bytes; }
    std::uint8_t* allocate(std::size_t size);
    void close_parcel();
    void add_sample(base::Bytes record);

    const wire::Decoder decoder_;
    const std::size_t capacity_;
    std::atomic<std::size_t> blocks_in_use_ = 0;
    std::atomic<std::uint64_t> dropped_ = 0;
    std::atomic<std::uint64_t> shortened_ = 0;

    std::mutex spare_mutex_;
    std::vector<std::unique_ptr<std::uint8_t[]>>
        spare_blocks_;  ///< Reused, since fresh pages cost a fault each.

    std::mutex mutex_;
    std::condition_variable published_;
    Delivery ready_;

    std::shared_ptr<std::uint8_t> block_;
    std::size_t parcel_start_ = 0;
    std::size_t used_ = 0;
    std::vector<Parcel> parcels_;
};

}  // namespace prof::recorder
