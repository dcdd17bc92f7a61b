// Files that hold host files side by side: static libraries and Apple's universal binaries.
#include "formats/host/formats.h"
#include "formats/host/readers.h"

#include <llvm/Object/Archive.h>
#include <llvm/Object/MachOUniversal.h>

namespace kloupe::formats::host {
namespace {

std::optional<std::string> probeArchive(const Bytes &bytes) {
  if (bytes.startsWith("!<arch>\n") || bytes.startsWith("!<thin>\n"))
    return fmt::format("{} at offset 0", bytes.text().substr(0, 7));
  return std::nullopt;
}

void readArchive(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  auto archive = take(llvm::object::Archive::create(bufferOf(bytes)), "the archive");
  llvm::Error error = llvm::Error::success();
  std::vector<llvm::object::Archive::Child> members;
  for (const auto &member : archive->children(error))
    members.push_back(member);
  std::string damage = llvm::toString(std::move(error));

  contents.properties.push_back({"members", std::to_string(members.size())});
  for (const auto &member : members) {
    std::string name = take(member.getName(), "a member's name").substr(0, 4096).str();
    if (archive->isThin())
      contents.properties.push_back({"refers to", name});
    else
      contents.parts.push_back(
          model::Part::of(name, within(bytes, take(member.getBuffer(), name), name)));
  }
  if (archive->isThin())
    options.diagnostics.note("a thin archive only names its members; read those files instead");
  if (!damage.empty())
    fail("{}", damage);
}

std::optional<std::string> probeUniversal(const Bytes &bytes) {
  if (bytes.size() < 8 ||
      llvm::identify_magic(bytes.text()) != llvm::file_magic::macho_universal_binary)
    return std::nullopt;
  return fmt::format("magic 0xcafebab{:x}, nfat_arch {}", bytes.u8(3, "the magic number") & 15,
                     bytes.u8(7, "nfat_arch"));
}

void readUniversal(const Bytes &bytes, const ReadOptions &, Contents &contents) {
  auto file = take(llvm::object::MachOUniversalBinary::create(bufferOf(bytes)), "the fat header");
  for (const auto &slice : file->objects())
    contents.parts.push_back(model::Part::of(
        slice.getArchFlagName(), bytes.slice(slice.getOffset(), slice.getSize(), "a slice")));
}

} // namespace

const Format archiveFormat{"archive", "Static library", probeArchive, readArchive};
const Format universalFormat{"mach-o-universal", "Universal binary", probeUniversal, readUniversal};

} // namespace kloupe::formats::host
