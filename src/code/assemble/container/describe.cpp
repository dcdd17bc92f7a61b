// A container as source: its functions, and then its frame.
#include "assemble/container/container.h"
#include "assemble/container/frame.h"
#include "assemble/container/references.h"
#include "assemble/container/resources.h"
#include "assemble/container/tree.h"
#include "formats/arch.h"
#include "support/error.h"

#include <algorithm>

namespace kloupe::assemble::container {
namespace {

class Describer {
public:
  Describer(const model::Part &file, const formats::ReadOptions &readOptions, SourceSink &target)
      : tree(file, readOptions.arch), options(readOptions), sink(target) {}

  void describe() {
    const Tree::Node &root = tree.root();
    sink.line(
        fmt::format("{} {}, {}", directive::container, quote(root.format), root.bytes.size()));
    for (size_t index = 0; index < tree.modules().size(); ++index)
      if (const model::Module &module = *tree.modules()[index]->module;
          formats::archSelects(options.arch, module.arch))
        describeModule(module, index);
    if (!anyModule)
      fail("{}: no code matches; 'kloupe info' shows what the file holds", root.path);

    sink.line("");
    sink.line("; The rest of the file. Its sizes, offsets and resources are brought up to date");
    sink.line("; from the functions above, so it needs no editing.");
    std::ranges::sort(holes, {}, [](const auto &hole) { return hole.first; });
    std::ranges::sort(headings);
    writeFrame(root.bytes, holes, headings, sink);
  }

private:
  void describeModule(const model::Module &module, size_t index) {
    anyModule = true;
    if (module.functions.empty() && !module.arch.empty() && tree.modules().size() == 1)
      sink.line(".arch " + module.arch);
    const amd::Layout &layout = *amd::Layout::of(module);
    addHeadings(module.bytes);
    std::optional<ReferenceFinder> finder;
    if (layout.object) {
      finder.emplace(module);
      if (layout.object->bytes().data() != module.bytes.data())
        addHeadings(layout.object->bytes());
    }
    for (const model::Function &function : module.functions) {
      if (function.code.empty() || (options.wantsFunction && !options.wantsFunction(function.name)))
        continue;
      std::vector<Annotation> annotations;
      if (tree.modules().size() > 1)
        annotations.push_back({0, fmt::format("{} {}", directive::module, index)});
      for (std::string &line : describeResources(layout.at(function)))
        annotations.push_back({0, std::move(line)});
      if (finder)
        for (const Reference &reference : finder->find(function))
          annotations.push_back({reference.instruction, reference.directiveText()});
      sink.function(module, function, annotations);
      // Compressed code stays in the frame, which is compressed anew only if the code is edited.
      if (std::optional<uint64_t> at = positionIn(tree.root().bytes, function.code))
        holes.push_back({*at, {function.name, function.code.size()}});
    }
  }

  void addHeadings(const Bytes &image) {
    std::optional<uint64_t> start = positionIn(tree.root().bytes, image);
    if (!start || !formats::elf::peek(image))
      return;
    formats::elf::File file(image);
    headings.emplace_back(*start, "ELF header");
    headings.emplace_back(*start + file.headerField(formats::elf::headerField::sectionTable),
                          "section table");
    for (const formats::elf::Section &section : file.sections())
      if (section.fileSize() != 0)
        headings.emplace_back(*start + section.offset, "section " + quote(section.name));
  }

  Tree tree;
  const formats::ReadOptions &options;
  SourceSink &sink;
  std::vector<std::pair<uint64_t, Hole>> holes;
  std::vector<std::pair<uint64_t, std::string>> headings;
  bool anyModule = false;
};

} // namespace

void describe(const model::Part &file, const formats::ReadOptions &options, SourceSink &sink) {
  Describer(file, options, sink).describe();
}

} // namespace kloupe::assemble::container
