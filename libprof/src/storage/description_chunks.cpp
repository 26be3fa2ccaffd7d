// The small tables, each written row by row in one column.
#include "storage/contents.hpp"

namespace prof::storage {

void encode_origin(ContentWriter& content, const Origin& origin) {
    ColumnWriter& out = content.column();
    out.text(origin.command);
    out.text(origin.producer);
    out.text(origin.hostname);
    out.text(origin.kernel_release);
    out.text(origin.architecture);
    out.text(origin.cpu_model);
    out.number(origin.cpu_count);
    out.signed_number(origin.start_unix_seconds);
}

void decode_origin(ContentReader& content, Loading& loading) {
    ColumnReader in = content.column();
    loading.profile.origin = {.command = in.text(),
                              .producer = in.text(),
                              .hostname = in.text(),
                              .kernel_release = in.text(),
                              .architecture = in.text(),
                              .cpu_model = in.text(),
                              .cpu_count = static_cast<std::uint32_t>(in.number()),
                              .start_unix_seconds = static_cast<std::int64_t>(in.signed_number())};
}

void encode_losses(ContentWriter& content, const Losses& losses) {
    ColumnWriter& out = content.column();
    out.number(losses.kernel);
    out.number(losses.dropped);
    out.number(losses.shortened);
    out.number(losses.throttled);
}

void decode_losses(ContentReader& content, Loading& loading) {
    ColumnReader in = content.column();
    loading.profile.losses = {
        .kernel = in.number(), .dropped = in.number(), .shortened = in.number(), .throttled = in.number()};
}

void encode_notes(ContentWriter& content, const Saving& saving, Rows rows) {
    ColumnWriter& out = content.column();
    for (auto row = rows.first; row < rows.end; ++row) out.text(saving.profile.notes[row]);
}

void decode_notes(ContentReader& content, Loading& loading, Rows rows) {
    ColumnReader in = content.column();
    for (auto row = rows.first; row < rows.end; ++row) loading.profile.notes.push_back(in.text());
}

void encode_events(ContentWriter& content, const Saving& saving, Rows rows) {
    ColumnWriter& out = content.column();
    for (auto row = rows.first; row < rows.end; ++row) {
        const SampledEvent& event = saving.profile.events[static_cast<EventId>(row)];
        out.text(event.name);
        out.text(event.unit);
        out.number(event.frequency);
        out.number(event.period);
        out.number(event.type);
        out.number(event.config);
        out.number(event.sample_type);
        out.text(event.tracepoint_format);
    }
}

void decode_events(ContentReader& content, Loading& loading, Rows rows) {
    ColumnReader in = content.column();
    for (auto row = rows.first; row < rows.end; ++row) {
        loading.add_or_replace(loading.profile.events, row,
                               {.name = in.text(),
                                .unit = in.text(),
                                .frequency = in.number(),
                                .period = in.number(),
                                .type = static_cast<std::uint32_t>(in.number()),
                                .config = in.number(),
                                .sample_type = in.number(),
                                .tracepoint_format = in.text()});
    }
}

void encode_threads(ContentWriter& content, const Saving& saving, Rows rows) {
    ColumnWriter& out = content.column();
    std::int64_t pid = 0;
    for (auto row = rows.first; row < rows.end; ++row) {
        const Thread& thread = saving.profile.threads[static_cast<ThreadId>(row)];
        out.signed_number(thread.pid - pid);
        pid = thread.pid;
        out.signed_number(thread.tid - pid);
        out.text(thread.name);
    }
}

void decode_threads(ContentReader& content, Loading& loading, Rows rows) {
    ColumnReader in = content.column();
    std::uint64_t pid = 0;
    for (auto row = rows.first; row < rows.end; ++row) {
        pid += in.signed_number();
        loading.add_or_replace(loading.profile.threads, row,
                               {.pid = static_cast<std::int32_t>(pid),
                                .tid = static_cast<std::int32_t>(pid + in.signed_number()),
                                .name = in.text()});
    }
}

void encode_modules(ContentWriter& content, const Saving& saving, Rows rows) {
    ColumnWriter& out = content.column();
    for (auto row = rows.first; row < rows.end; ++row) {
        const Module& module = saving.profile.modules[static_cast<ModuleId>(row)];
        out.text(module.path);
        out.text(module.name);
        out.text(module.build_id);
        out.number(static_cast<unsigned>(module.kind));
        out.number(static_cast<unsigned>(module.symbols));
        out.number(module.checksum);
    }
}

void decode_modules(ContentReader& content, Loading& loading, Rows rows) {
    ColumnReader in = content.column();
    for (auto row = rows.first; row < rows.end; ++row) {
        Module module{.path = in.text(),
                      .name = in.text(),
                      .build_id = in.text(),
                      .kind = in.enumerator(ModuleKind::unknown),
                      .symbols = in.enumerator(Symbols::hidden),
                      .checksum = static_cast<std::uint32_t>(in.number())};
        // It becomes part of a path when the binary is looked for.
        if (module.build_id.find_first_not_of("0123456789abcdef") != std::string::npos)
            reject("a build id is not hexadecimal");
        loading.add_or_replace(loading.profile.modules, row, std::move(module));
    }
}

void encode_files(ContentWriter& content, const Saving& saving, Rows rows) {
    ColumnWriter& out = content.column();
    for (auto row = rows.first; row < rows.end; ++row) {
        const SourceFile& file = saving.profile.files[static_cast<FileId>(row)];
        out.text(file.path);
        out.number(file.size);
        out.number(file.checksum);
        out.number(file.newer_than_binary);
    }
}

void decode_files(ContentReader& content, Loading& loading, Rows rows) {
    ColumnReader in = content.column();
    for (auto row = rows.first; row < rows.end; ++row) {
        loading.add(loading.profile.files, row,
                    {.path = in.text(),
                     .size = in.number(),
                     .checksum = static_cast<std::uint32_t>(in.number()),
                     .newer_than_binary = in.number() != 0});
    }
}

}  // namespace prof::storage
