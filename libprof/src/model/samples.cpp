#include <prof/samples.hpp>

namespace prof {
namespace {

template <class Column>
void append_optional(Column& to, std::size_t rows_before, const Column& from, std::size_t row) {
    if (to.empty() && from.empty()) return;
    while (to.size() < rows_before) to.push_back({});
    if (from.empty()) {
        to.push_back({});
    } else {
        to.push_back(from[row]);
    }
}

}  // namespace

void SampleBatch::clear() noexcept {
    [](auto&... columns) { (columns.clear(), ...); }(time, event, thread, cpu, period, stack, load_bias,
                                                     data_address, data_source, weight, branches, payload,
                                                     instruction_latency);
}

void SampleBatch::append(const SampleBatch& from, std::size_t row) {
    const std::size_t rows_before = size();
    time.push_back(from.time[row]);
    event.push_back(from.event[row]);
    thread.push_back(from.thread[row]);
    cpu.push_back(from.cpu[row]);
    period.push_back(from.period[row]);
    stack.push_back(from.stack[row]);
    load_bias.push_back(from.load_bias[row]);
    append_optional(data_address, rows_before, from.data_address, row);
    append_optional(data_source, rows_before, from.data_source, row);
    append_optional(weight, rows_before, from.weight, row);
    append_optional(branches, rows_before, from.branches, row);
    append_optional(payload, rows_before, from.payload, row);
    append_optional(instruction_latency, rows_before, from.instruction_latency, row);
}

void SampleCollector::consume(const Profile& /*profile*/, const SampleBatch& batch) {
    for (std::size_t row = 0; row < batch.size(); ++row) samples_.append(batch, row);
}

}  // namespace prof
