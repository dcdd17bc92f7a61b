#include "compile/output/build_files.h"

#include "compile/terascale.h"
#include "formats/walk.h"
#include "render/listing.h"
#include "support/process.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <utility>

namespace kloupe::compile {
namespace {

/// A name from a file or a target ID, as a piece of a file name.
std::string safeName(std::string_view name) {
  constexpr size_t longest = 120;
  std::string safe(name.substr(0, longest));
  std::ranges::replace_if(
      safe,
      [](unsigned char c) { return c < ' ' || c == 0x7f || c == '/' || c == '\\' || c == ':'; },
      '_');
  return safe;
}

void makeParentFolder(const std::string &path) {
  if (const llvm::StringRef parent = llvm::sys::path::parent_path(path); !parent.empty())
    makeFolder(parent.str());
}

void visitModule(const std::string &code, const Diagnostics &diagnostics,
                 const std::function<void(const model::Module &)> &visit) {
  formats::walk(model::Part::of("the built code", Bytes::own(code)), {.diagnostics = diagnostics},
                [&](formats::Node &node) {
                  if (node.contents.module)
                    visit(*node.contents.module);
                });
}

bool makesCalls(const model::Module &module, const model::Function &function) {
  bool calls = false;
  isa::makeDecoder(module, {.effects = false})
      ->decode(function,
               [&](const model::Instruction &each) { calls |= each.flow == model::Flow::Call; });
  return calls;
}

} // namespace

void visitBuiltModule(const Build &build, const Diagnostics &diagnostics,
                      const std::function<void(const model::Module &)> &visit) {
  if (build.target.kind == TargetKind::TeraScale)
    visit(readTeraScaleObject(Bytes::own(build.binary)));
  else if (build.target.kind != TargetKind::Spirv)
    visitModule(build.binary.empty() ? build.code : build.binary, diagnostics, visit);
}

BuildFiles::BuildFiles(const std::string &input, const std::string &folder,
                       const std::optional<std::string> &saveTemps, Diagnostics diagnostics)
    : diagnostics(std::move(diagnostics)) {
  const std::string stem = input == "-" ? "stdin" : llvm::sys::path::stem(input).str();
  const std::string inFolder = folder.empty() || folder.ends_with('/') ? folder : folder + '/';
  if (!folder.empty())
    codePrefix = inFolder + stem;
  if (!saveTemps)
    return;
  if (saveTemps->find('/') == std::string::npos)
    temporaryPrefix = inFolder + (saveTemps->empty() ? stem : *saveTemps);
  else if (saveTemps->ends_with('/'))
    temporaryPrefix = *saveTemps + stem;
  else
    temporaryPrefix = *saveTemps + (llvm::sys::fs::is_directory(*saveTemps) ? '/' + stem : "");
}

void BuildFiles::put(const std::string &path, std::string_view contents) {
  makeParentFolder(path);
  writeFile(path, contents);
  written.push_back(path);
}

std::string BuildFiles::listingPath(const std::string &target, const std::string &kernel) {
  const std::string base =
      fmt::format("{}.{}.{}", *temporaryPrefix, safeName(target), safeName(kernel));
  std::string path = base + ".isa";
  for (unsigned number = 2; !listings.insert(path).second; ++number)
    path = fmt::format("{}.{}.isa", base, number);
  return path;
}

std::vector<std::string> BuildFiles::write(const Build &build) {
  if (codePrefix && build.succeeded()) {
    const std::string base = *codePrefix + '.' + safeName(build.target.id()) + '.';
    put(base + std::string(build.target.extension()), build.code);
    if (build.target.kind == TargetKind::Nvptx && !build.binary.empty())
      put(base + "cubin", build.binary);
  }
  if (temporaryPrefix)
    writeTemporaries(build);
  return std::exchange(written, {});
}

void BuildFiles::writeTemporaries(const Build &build) {
  const std::string target = build.target.id();
  const std::string base = *temporaryPrefix + '.' + safeName(target);
  if (!build.preprocessed.empty())
    put(base + ".i", build.preprocessed);
  if (!build.llvmIr.empty())
    put(base + ".ll", build.llvmIr);
  if (!build.succeeded())
    return;
  if (build.target.kind == TargetKind::TeraScale) {
    for (const std::string &kernel : build.kernels)
      put(listingPath(target, kernel), teraScaleListingOf(build.code, kernel));
  } else if (build.target.kind != TargetKind::Spirv) {
    const bool showsSass = !build.binary.empty() && findCudaTool("nvdisasm");
    visitModule(showsSass ? build.binary : build.code, diagnostics,
                [&](const model::Module &module) { written = writeListings(module, target); });
  }
}

std::vector<std::string> BuildFiles::writeListings(const model::Module &module,
                                                   const std::string &target) {
  const render::ListingOptions options{
      .syntax = module.isa == model::Isa::Amdgcn ? isa::Syntax::Amd : isa::Syntax::Llvm,
      .diagnostics = diagnostics};
  for (const model::Function &kernel : module.functions) {
    if (!kernel.kernel || !temporaryPrefix)
      continue;
    const std::string path = listingPath(target, kernel.name);
    makeParentFolder(path);
    Output output(path);
    render::writeListing(output, module, kernel, options);
    const auto isHelper = [](const model::Function &function) { return !function.kernel; };
    if (std::ranges::any_of(module.functions, isHelper) && makesCalls(module, kernel))
      for (const model::Function &function : module.functions)
        if (isHelper(function))
          render::writeListing(output, module, function, options);
    output.commit();
    written.push_back(path);
  }
  return std::exchange(written, {});
}

} // namespace kloupe::compile
