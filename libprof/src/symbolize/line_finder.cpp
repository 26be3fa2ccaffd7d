#include "symbolize/line_finder.hpp"

namespace prof::symbolize {
namespace {

constexpr std::int64_t largest_source_file = 64 << 20;

SourceFile describe_file(const std::string& path, const binary::Image& built) {
    SourceFile file{path};
    const auto source = binary::Image::open(path);
    if (!source || source->status().st_size > largest_source_file) return file;
    file.size = static_cast<std::uint64_t>(source->status().st_size);
    file.checksum = source->checksum(0, file.size);
    const timespec& edited = source->status().st_mtim;
    const timespec& linked = built.status().st_mtim;
    file.newer_than_binary =
        std::pair(edited.tv_sec, edited.tv_nsec) > std::pair(linked.tv_sec, linked.tv_nsec);
    return file;
}

}  // namespace

binary::DebugInfo& LineFinder::debug_info(const Image& image) {
    return debug_infos_.try_emplace(image, image).first->second;
}

LineChain LineFinder::find(const Image& image, std::uint64_t address) {
    LineChain chain;
    for (const binary::Position& position : debug_info(image).positions(address)) {
        Line& line = chain.emplace_back(Line{position.inlined, nullptr, position.line});
        if (position.file == nullptr) continue;
        const auto [file, added] = files_.try_emplace(position.file);
        if (added) file->second = describe_file(*position.file, *image);
        line.file = &file->second;
    }
    return chain;
}

}  // namespace prof::symbolize
