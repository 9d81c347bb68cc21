#include "recording/recording.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include "bad_input.hpp"

namespace tenure::tool {
namespace {

[[noreturn]] void refuse(const std::filesystem::path& path, std::string_view cause) {
  throw BadInput{fmt::format("cannot read {}: {}", path.string(), cause)};
}

/// Grows with what the file really holds, since `size` is only the file's own claim.
std::string read_up_to(gzFile file, std::size_t size) {
  constexpr std::size_t block_bytes = 1 << 20;
  std::string bytes;
  while (bytes.size() < size) {
    const std::size_t filled = bytes.size();
    const std::size_t wanted = std::min(block_bytes, size - filled);
    bytes.resize(filled + wanted);
    const std::size_t got = gzfread(bytes.data() + filled, 1, wanted, file);
    bytes.resize(filled + got);
    if (got < wanted) break;
  }
  bytes.shrink_to_fit();
  return bytes;
}

}  // namespace

void Events::add(const Chunk& chunk, const Type& type, std::span<const std::uint32_t> offsets) {
  runs_.push_back({size_, &chunk, &type, offsets});
  size_ += offsets.size();
}

Value Events::operator[](std::size_t index) const {
  const Run& run = *std::prev(std::ranges::upper_bound(runs_, index, {}, &Run::first_index));
  return run.event_at(run.offsets[index - run.first_index]);
}

Recording Recording::open(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file{gzopen(path.c_str(), "rb"), gzclose};
  if (!file) refuse(path, std::strerror(errno));
  const auto read = [&](std::size_t size) {
    std::string bytes = read_up_to(file.get(), size);
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status == Z_ERRNO) refuse(path, std::strerror(errno));
    if (status == Z_DATA_ERROR) refuse(path, "its gzip compression is damaged");
    return bytes;
  };
  return {path.string(), read};
}

Recording Recording::of(std::string name, std::string_view bytes) {
  Cursor cursor{bytes};
  return {std::move(name), [&](std::size_t size) {
            return std::string{cursor.take(std::min(size, cursor.rest().size()))};
          }};
}

Recording::Recording(std::string name, const Source& read) : name_{std::move(name)} {
  try {
    while (read_chunk(read)) {
    }
  } catch (const Malformed& error) {
    if (chunks_.empty()) refuse(name_, error.what());
    warn(fmt::format("has unreadable bytes after chunk {} ({})", chunks_.size(), error.what()));
  }
}

bool Recording::read_chunk(const Source& read) {
  const std::string start = read(ChunkHeader::size);
  if (chunks_.empty() && !start.starts_with(ChunkHeader::magic)) {
    refuse(name_, start.empty() ? "it is empty, and not a flight recording"
                                : "it is not a flight recording, which begins with \"FLR\"");
  }
  if (start.empty()) return false;

  const ChunkHeader header = ChunkHeader::parse(start);
  std::string records = read(header.chunk_bytes - ChunkHeader::size);
  const bool is_cut_off = ChunkHeader::size + records.size() < header.chunk_bytes;
  const Chunk* previous = chunks_.empty() ? nullptr : &chunks_.back();
  try {
    chunks_.emplace_back(header, std::move(records), previous);
  } catch (const Malformed&) {
    if (is_cut_off) throw Malformed{"it is cut off before a chunk's metadata"};
    throw;
  }
  const Chunk& chunk = chunks_.back();
  index(chunk, previous);

  if (is_cut_off) {
    warn("is cut off");
  } else if (!chunk.damage().empty()) {
    warn(fmt::format("is damaged ({})", chunk.damage()));
  } else if (!header.is_finished) {
    warn("is unfinished");
  }
  return !is_cut_off;
}

void Recording::index(const Chunk& chunk, const Chunk* previous) {
  if (previous == nullptr || &previous->metadata() != &chunk.metadata()) {
    for (const auto& [id, type] : chunk.metadata().types()) {
      if (type.is_event) events_[modern_name(type.name)].declare(type);
    }
  }
  for (const auto& [id, offsets] : chunk.events()) {
    const Type& type = *chunk.metadata().find(id);
    events_[modern_name(type.name)].add(chunk, type, offsets);
  }
}

const Events& Recording::events(std::string_view name) const {
  static const Events none;
  const auto found = events_.find(name);
  return found == events_.end() ? none : found->second;
}

void Recording::warn(std::string_view problem) {
  std::string warning = fmt::format("{} {}; using the part that is whole", name_, problem);
  if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
}

void Recording::print_warnings() const {
  for (const std::string& warning : warnings_) fmt::print(stderr, "tenure: warning: {}\n", warning);
}

}  // namespace tenure::tool
