#include "hostcode/where/debug_info.h"

#include "formats/host/dwarf.h"
#include "support/error.h"
#include "support/files.h"

#include <llvm/DebugInfo/Symbolize/Symbolize.h>
#include <llvm/Support/BuryPointer.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Threading.h>

#include <numeric>
#include <thread>

namespace kloupe::hostcode {
namespace {

using llvm::symbolize::LLVMSymbolizer;

/// LLVM opens the PDB beside the program, or else the one at the recorded path, and does not ask
/// whether it is from the same build.
bool pdbIsStale(const DebugSource &source) {
  namespace path = llvm::sys::path;
  const std::string &recorded = source.image.pdbPath;
  llvm::SmallString<128> beside(path::parent_path(source.path));
  path::append(beside, path::filename(recorded, path::Style::windows));
  for (const std::string &candidate : {beside.str().str(), recorded}) {
    if (!llvm::sys::fs::is_regular_file(candidate))
      continue;
    if (readFile(candidate).text().find(source.image.pdbGuid) != std::string_view::npos)
      return false;
    source.diagnostics.warn("{} is from another build, and is not used", candidate);
    return true;
  }
  return false;
}

std::string known(const std::string &text) {
  return text == llvm::DILineInfo::BadString ? "" : text;
}

std::vector<Frame> framesOf(const llvm::DIInliningInfo &info) {
  std::vector<Frame> frames;
  bool fromDebugInfo = info.getNumberOfFrames() > 1;
  for (uint32_t i = 0; i < info.getNumberOfFrames(); ++i) {
    const llvm::DILineInfo &frame = info.getFrame(i);
    fromDebugInfo |= frame.Line != 0 || frame.StartLine != 0;
    frames.push_back({known(frame.FunctionName), known(frame.FileName), frame.Line, frame.Column});
  }
  return fromDebugInfo ? frames : std::vector<Frame>();
}

/// Returns why the debug information cannot be read, if so.
std::string symbolize(const DebugSource &source, std::span<const uint64_t> addresses,
                      std::span<const size_t> share, std::vector<std::vector<Frame>> &frames) {
  LLVMSymbolizer::Options options;
  options.DebugFileDirectory = source.folders;
  if (!source.folders.empty())
    options.FallbackDebugPath = source.folders.front();
  // It is left to the end of the process: freeing millions of nodes one by one takes long.
  auto *symbolizer = new LLVMSymbolizer(options);
  llvm::BuryPointer(symbolizer);
  for (size_t index : share) {
    auto info = symbolizer->symbolizeInlinedCode(source.path, {addresses[index]});
    if (!info)
      return llvm::toString(info.takeError());
    frames[index] = framesOf(*info);
  }
  return {};
}

} // namespace

std::vector<std::vector<Frame>> readFrames(const DebugSource &source,
                                           std::span<const uint64_t> addresses) {
  std::vector<std::vector<Frame>> frames(addresses.size());
  if (addresses.empty() || (!source.image.pdbPath.empty() && pdbIsStale(source)))
    return frames;

  try {
    formats::host::checkDwarfInput(source.image.bytes);
  } catch (const Error &error) {
    source.diagnostics.warn("the debug information cannot be read: {}", error.what());
    return frames;
  }

  // Most of the time goes to parsing each unit once, so each thread takes a range of addresses.
  constexpr size_t worthAThread = 2000, mostThreads = 4;
  std::vector<size_t> order(addresses.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return addresses[index]; });
  size_t cores = llvm::hardware_concurrency().compute_thread_count();
  size_t count = std::min({addresses.size() / worthAThread + 1, mostThreads, cores});
  std::vector<std::string> problems(count);
  auto work = [&](size_t part) {
    size_t from = order.size() * part / count, to = order.size() * (part + 1) / count;
    problems[part] =
        symbolize(source, addresses, std::span(order).subspan(from, to - from), frames);
  };
  {
    std::vector<std::jthread> threads;
    for (size_t part = 1; part < count; ++part)
      threads.emplace_back(work, part);
    work(0);
  }
  std::erase(problems, "");
  if (!problems.empty())
    source.diagnostics.warn("the debug information cannot be read: {}", problems.front());
  return frames;
}

} // namespace kloupe::hostcode
