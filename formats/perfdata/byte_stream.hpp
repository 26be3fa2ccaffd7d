#pragma once

#include <prof/recording.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "input.hpp"

namespace prof::formats::perfdata {

/// Bytes in large blocks, which last as long as anyone holds their owner, so that records need no copy.
class ByteStream {
public:
    virtual ~ByteStream() = default;

    /// The next `size` bytes, at most 64 KiB; fewer if the stream has no more.
    base::Bytes peek(std::size_t size) {
        if (window_.size() < size) extend(size);
        return window_.first(std::min(size, window_.size()));
    }
    /// Of the bytes last peeked at.
    const std::shared_ptr<const void>& owner() const noexcept { return owner_; }
    /// Passes bytes that were peeked at.
    void advance(std::size_t size) noexcept {
        window_ = window_.subspan(size);
        offset_ += size;
    }
    /// Passes any number of bytes, and adds them to `copy` if there is one. False if the stream has fewer.
    bool skip(std::uint64_t size, std::vector<std::uint8_t>* copy = nullptr);
    std::uint64_t offset() const noexcept { return offset_; }
    /// The heap memory of its blocks that someone still holds.
    virtual std::size_t held_bytes() const noexcept { return 0; }

protected:
    explicit ByteStream(std::uint64_t offset) : offset_(offset) {}
    /// Makes the window that long, if the stream is.
    virtual void extend(std::size_t size) = 0;

    base::Bytes window_;
    std::shared_ptr<const void> owner_;

private:
    std::uint64_t offset_;
};

/// A stretch of a file, mapped a few MB at a time.
class MappedStream final : public ByteStream {
public:
    MappedStream(const Input& input, std::uint64_t start, std::uint64_t end)
        : ByteStream(start), input_(input), end_(end) {}

private:
    void extend(std::size_t size) override;

    const Input& input_;
    std::uint64_t end_;
};

/// What a source gives. It may give more after it gave nothing.
class BufferedStream final : public ByteStream {
public:
    explicit BufferedStream(ByteSource source) : ByteStream(0), source_(std::move(source)) {}

    std::size_t held_bytes() const noexcept override { return (census_.use_count() - 1) * block_size; }

private:
    static constexpr std::size_t block_size = 1 << 20;
    void extend(std::size_t size) override;

    ByteSource source_;
    std::span<std::uint8_t> unfilled_;                       ///< Follows the window.
    std::shared_ptr<int> census_ = std::make_shared<int>();  ///< Each block holds a copy.
};

}  // namespace prof::formats::perfdata
