#include "assemble/container/patch.h"

#include "formats/amd/cal.h"
#include "formats/amd/gallium.h"

namespace kloupe::assemble::container {
namespace {

class ModulePatcher {
public:
  ModulePatcher(const model::Module &target, const std::vector<Replacement> &list,
                const Diagnostics &diagnostics)
      : module(target), layout(*amd::Layout::of(target)), replacements(list),
        messages(diagnostics) {
    std::string copy(module.bytes.text());
    for (const Replacement &replacement : replacements)
      for (const FieldWrite &write : replacement.writes) {
        if (write.bytes.size() == write.place.size())
          copy.replace(offsetOf(write.place), write.bytes.size(), write.bytes);
        else
          resized.push_back(write);
      }
    auto owner = std::make_shared<const std::string>(std::move(copy));
    updated = Bytes(viewOf(*owner).span(), owner, module.bytes.origin());
  }

  std::string patch() const {
    if (module.format == "catalyst-1.2" || module.format == "catalyst-2.0")
      return patchCatalyst();
    if (module.format == "gallium")
      return patchGallium();
    if (module.format == "cal")
      return patchCalImage(replacements.front());
    return newObject();
  }

private:
  uint64_t offsetOf(const Bytes &piece) const { return piece.origin() - module.bytes.origin(); }
  /// The same piece, with the fields that keep their size written.
  Bytes current(const Bytes &piece) const {
    return updated.slice(offsetOf(piece), piece.size(), "a part of the container");
  }

  std::string newObject() const {
    return patchObject(module, elf::File(current(layout.object->bytes())), replacements, resized,
                       messages);
  }

  std::string patchCatalyst() const {
    elf::File outer(updated);
    std::vector<Splice> splices;
    if (layout.object) {
      splices.push_back(spliceOf(outer, layout.object->bytes(), newObject()));
      return ElfEditor(outer, std::move(splices)).image;
    }
    for (const FieldWrite &write : resized)
      splices.push_back(spliceOf(outer, write.place, write.bytes));
    for (const Replacement &replacement : replacements)
      splices.push_back(spliceOf(outer, layout.at(*replacement.old).image,
                                 module.format == "catalyst-1.2" ? patchCalImage(replacement)
                                                                 : patchBlob(replacement)));
    return ElfEditor(outer, std::move(splices)).image;
  }

  std::string patchCalImage(const Replacement &replacement) const {
    const amd::FunctionLayout &place = layout.at(*replacement.old);
    elf::File image(current(place.image));
    ElfEditor editor(image, {{place.section, 0, replacement.old->code.size(),
                              std::string(replacement.code.text())}});
    for (const elf::Segment &segment : image.segments()) {
      if (segment.type != amd::cal::directorySegment)
        continue;
      Bytes entries = image.bytes().slice(segment.offset, segment.fileSize, "the CAL directory");
      for (uint64_t at = 0; entries.holds(at, amd::cal::entryBytes); at += amd::cal::entryBytes) {
        uint64_t start = entries.u32(at + amd::cal::entryOffsetAt, "an offset");
        uint64_t end = start + entries.u32(at + amd::cal::entrySizeAt, "a size");
        uint64_t entry = editor.newFileOffset(segment.offset + at);
        store(editor.image, entry + amd::cal::entryOffsetAt, 4, editor.newFileOffset(start));
        store(editor.image, entry + amd::cal::entrySizeAt, 4,
              editor.newFileOffset(end, true) - editor.newFileOffset(start));
      }
    }
    return std::move(editor.image);
  }

  /// The statistics at the start of a blob repeat its size, and that of its header and code.
  std::string patchBlob(const Replacement &replacement) const {
    const amd::FunctionLayout &place = layout.at(*replacement.old);
    Bytes old = current(place.image);
    uint64_t oldCode = replacement.old->code.size();
    std::string blob(old.text().substr(0, old.size() - oldCode));
    blob += replacement.code.text();
    for (auto [at, size] : {std::pair<uint64_t, uint64_t>{0x9ac, place.header.size() + oldCode},
                            {0x9c0, old.size()},
                            {0x9d0, old.size()}})
      if (old.origin() + at + 4 <= place.header.origin() && old.u32(at, "a size") == size)
        store(blob, at, 4, size + blob.size() - old.size());
    return blob;
  }

  std::string patchGallium() const {
    amd::GalliumFile file(updated);
    const elf::File &oldObject = *layout.object;
    std::string object = newObject();
    std::string image(updated.text());
    for (uint64_t at = 0; at < file.sizes.size(); at += 4)
      store(image, offsetOf(file.sizes) + at, 4,
            file.sizes.u32(at, "a size") + object.size() - oldObject.bytes().size());

    std::vector<elf::Symbol> before = oldObject.symbols();
    std::vector<elf::Symbol> after = elf::File(viewOf(object)).symbols();
    std::map<std::string_view, uint64_t> moves;
    for (size_t index = 0; index < before.size(); ++index)
      moves[before[index].name] = after.at(index).value - before[index].value;
    for (const amd::GalliumFile::Kernel &kernel : file.kernels)
      store(image, offsetOf(kernel.offset), 4,
            kernel.offset.u32(0, "an offset") + moves[kernel.name]);
    return image.replace(file.payloadAt, oldObject.bytes().size(), object);
  }

  const model::Module &module;
  const amd::Layout &layout;
  const std::vector<Replacement> &replacements;
  const Diagnostics &messages;
  Bytes updated;
  std::vector<FieldWrite> resized;
};

} // namespace

Splice spliceOf(const elf::File &file, const Bytes &old, std::string bytes) {
  uint64_t at = old.origin() - file.bytes().origin();
  for (const elf::Section &section : file.sections())
    if (section.fileSize() != 0 && at >= section.offset &&
        at + old.size() <= section.offset + section.size)
      return {section.index, at - section.offset, old.size(), std::move(bytes)};
  fail("at offset {:#x}: what is to be replaced lies in no section", old.origin());
}

std::string patchModule(const model::Module &module, const std::vector<Replacement> &replacements,
                        const Diagnostics &diagnostics) {
  return ModulePatcher(module, replacements, diagnostics).patch();
}

} // namespace kloupe::assemble::container
