// Runs each target's pipeline in a child process. The child sends its Build after every stage, so
// the warnings and temporary files of the earlier stages outlive a crash in a later one.
#include "compile/build.h"

#include "compile/backend/pipeline.h"
#include "support/bytes.h"
#include "support/child_tasks.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace kloupe::compile {
namespace {

struct Packer {
  std::string bytes;

  void number(uint64_t &value) {
    bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
  }
  void text(std::string &value) {
    uint64_t size = value.size();
    number(size);
    bytes += value;
  }
};

struct Unpacker {
  Bytes bytes;
  uint64_t at = 0;

  void number(uint64_t &value) {
    value = bytes.u64(at, "a build's result");
    at += sizeof value;
  }
  void text(std::string &value) {
    uint64_t size = 0;
    number(size);
    value = bytes.slice(at, size, "a build's result").text();
    at += size;
  }
};

/// One description of the message serves both directions.
template <typename Stream> struct Transfer {
  Stream stream;

  template <typename... Fields> void all(Fields &...fields) { (one(fields), ...); }
  void one(std::string &text) { stream.text(text); }
  void one(Location &place) { all(place.file, place.line, place.column); }
  void one(Note &note) { all(note.location, note.message); }
  void one(Diagnostic &each) {
    all(each.severity, each.location, each.message, each.flag, each.includedFrom, each.notes,
        each.text);
  }
  void one(Build &build) {
    all(build.diagnostics, build.kernels, build.code, build.binary, build.preprocessed,
        build.llvmIr);
  }
  template <typename Element> void one(std::vector<Element> &list) {
    uint64_t size = list.size();
    stream.number(size);
    list.resize(size);
    for (Element &element : list)
      one(element);
  }
  template <typename Number> void one(Number &value) {
    auto wide = uint64_t(value);
    stream.number(wide);
    value = Number(wide);
  }
};

Build collect(const Target &target, ChildResult result) {
  Build build{.target = target};
  if (!result.lastMessage.empty())
    Transfer<Unpacker>{{Bytes::own(std::move(result.lastMessage))}}.one(build);
  if (result.status.ok())
    return build;
  build.code.clear();
  // A fatal error has reported itself.
  if (build.succeeded()) {
    const std::vector<std::string_view> lines = splitLines(trim(result.errors));
    build.diagnostics.push_back(Diagnostic::plain(
        Severity::Error,
        fmt::format("LLVM crashed: the compiler {}{}{}", result.status.describe(),
                    lines.empty() ? "" : ": ", lines.empty() ? "" : lines.front())));
  }
  return build;
}

} // namespace

std::vector<Build> buildTargets(const BuildRequest &request, std::span<const Target> targets) {
  backend::initialize();
  std::vector<ChildResult> results =
      runChildTasks(targets.size(), request.jobs, [&](size_t index, const SendToParent &send) {
        backend::runPipeline(request, targets[index], [&](Build &build) {
          Transfer<Packer> transfer;
          transfer.one(build);
          send(transfer.stream.bytes);
        });
      });
  std::vector<Build> builds;
  for (size_t index = 0; index < targets.size(); ++index)
    builds.push_back(collect(targets[index], std::move(results[index])));
  return builds;
}

std::vector<SharedDiagnostic> mergeDiagnostics(std::span<const Build> builds) {
  std::vector<SharedDiagnostic> merged;
  for (const Build &build : builds) {
    for (const Diagnostic &diagnostic : build.diagnostics) {
      // Notes name built-in types and candidates that differ from target to target.
      auto found = std::ranges::find_if(merged, [&](const SharedDiagnostic &each) {
        return each.diagnostic.severity == diagnostic.severity &&
               each.diagnostic.location == diagnostic.location &&
               each.diagnostic.message == diagnostic.message &&
               each.diagnostic.includedFrom == diagnostic.includedFrom;
      });
      if (found == merged.end())
        merged.push_back({diagnostic, {build.target.id()}});
      else if (found->targets.back() != build.target.id())
        found->targets.push_back(build.target.id());
    }
  }
  return merged;
}

} // namespace kloupe::compile
