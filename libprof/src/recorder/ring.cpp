#include "recorder/ring.hpp"

namespace prof::recorder {

base::Bytes Ring::piece_together(std::uint64_t position, std::size_t size) {
    const base::Bytes to_end = data_.subspan(position & (data_.size() - 1));
    if (size <= to_end.size()) return to_end.first(size);
    straddler_.assign(to_end.begin(), to_end.end());
    straddler_.insert(straddler_.end(), data_.data(), data_.data() + (size - to_end.size()));
    return straddler_;
}

void Ring::drain(const std::function<void(base::Bytes)>& take) {
    const std::uint64_t head = __atomic_load_n(&control_->data_head, __ATOMIC_ACQUIRE);
    for (std::uint64_t tail = control_->data_tail; tail != head;) {
        const auto header =
            base::load<perf_event_header>(piece_together(tail, sizeof(perf_event_header)).data());
        if (header.size < sizeof header || header.size > head - tail || header.size > data_.size()) {
            throw Error(ErrorCode::bad_format, "the kernel's ring holds a malformed record");
        }
        take(piece_together(tail, header.size));
        tail += header.size;
        __atomic_store_n(&control_->data_tail, tail, __ATOMIC_RELEASE);
    }
}

}  // namespace prof::recorder
