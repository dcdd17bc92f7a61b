// Findings as SARIF 2.1.0, for code-scanning services.
#include "findings/findings.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::findings {
namespace {

namespace fs = std::filesystem;
using render::Json;

/// A rule of its own, after those of the kinds, since services show results and little else.
constexpr std::string_view stoppedRule = "stopped";

std::string uriOf(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool isPlain = (byte < 0x80 && std::isalnum(byte)) ||
                         std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += isPlain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// Empty if `folder` is in none.
fs::path repositoryOf(fs::path folder) {
  std::error_code ignored;
  while (!fs::exists(folder / ".git", ignored)) {
    if (!folder.has_relative_path())
      return {};
    folder = folder.parent_path();
  }
  return folder;
}

/// From the root of the repository that kloupe runs in, or else of the file's own, or else from the
/// working folder. A name that is no file stays as it is.
std::string pathFromRoot(const std::string &name, const SarifRun &run) {
  std::error_code error;
  const fs::path here = fs::current_path(error);
  std::vector<fs::path> folders(run.folders.begin(), run.folders.end());
  folders.push_back(here);
  for (const fs::path &folder : folders) {
    const fs::path file = fs::canonical(folder / name, error);
    if (error)
      continue;
    for (const fs::path &root : {repositoryOf(here), repositoryOf(file.parent_path()), here})
      if (const fs::path relative = file.lexically_relative(root);
          !relative.empty() && *relative.begin() != "..")
        return relative;
    return file;
  }
  return name;
}

/// SARIF counts characters where compilers count bytes.
uint64_t characterColumn(const Frame &frame) {
  const std::string_view before = frame.sourceLine.text().substr(0, frame.column - 1);
  return frame.column -
         std::ranges::count_if(before, [](unsigned char byte) { return (byte & 0xc0) == 0x80; });
}

class Writer {
public:
  Writer(Json &target, const SarifRun &about) : json(target), run(about) {}

  void writeRun(std::span<const Finding> findings) {
    json.object("tool", [&] { json.object("driver", [&] { writeTool(); }); });
    json.array("invocations", [&] { json.object([&] { writeInvocation(); }); });
    json.field("columnKind", "unicodeCodePoints");
    json.array("results", [&] {
      for (const Finding &finding : findings)
        json.object([&] { writeResult(finding); });
      if (!run.positions.empty())
        json.object([&] { writeStop(); });
    });
  }

private:
  void writeText(std::string_view name, std::string_view text) {
    json.object(name, [&] { json.field("text", text); });
  }

  void writeLocation(const Frame &frame) {
    json.object("physicalLocation", [&] {
      json.object("artifactLocation",
                  [&] { json.field("uri", uriOf(pathFromRoot(frame.file, run))); });
      json.object("region", [&] {
        json.field("startLine", std::max(frame.line, 1U));
        if (frame.column != 0)
          json.field("startColumn", characterColumn(frame));
      });
    });
    if (!frame.function.empty())
      json.array("logicalLocations",
                 [&] { json.object([&] { json.field("name", frame.function); }); });
  }

  void writeHead(std::string_view rule, size_t index, const std::string &message,
                 const CallStack &stack) {
    json.field("ruleId", rule);
    json.field("ruleIndex", index);
    json.field("level", "error");
    writeText("message", message);
    json.array("locations", [&] { json.object([&] { writeLocation(stack.front()); }); });
    json.array("stacks", [&] {
      json.object([&] {
        json.array("frames", [&] {
          for (const Frame &frame : stack)
            json.object([&] { json.object("location", [&] { writeLocation(frame); }); });
        });
      });
    });
  }

  void writeResult(const Finding &finding) {
    std::string message = finding.message;
    if (!finding.kernel.empty())
      message += fmt::format(" (kernel {}{})", finding.kernel,
                             finding.onHost ? "" : ", " + finding.workItem.name());
    for (const std::string &hint : finding.hints)
      message += "; " + hint;
    writeHead(nameOf(finding.kind), static_cast<size_t>(finding.kind), message, finding.stack);
    json.field("occurrenceCount", finding.count);
    if (finding.related)
      json.array("relatedLocations", [&] {
        json.object([&] {
          writeLocation(finding.related->stack.front());
          writeText("message", finding.related->message);
        });
      });
  }

  void writeStop() {
    const Position &position = run.positions.front();
    writeHead(stoppedRule, allFindingKinds().size(),
              fmt::format("{}; {} was here", run.failure, position.first.name()), position.stack);
  }

  void writeInvocation() {
    json.field("executionSuccessful", run.failure.empty());
    if (!run.failure.empty())
      json.array("toolExecutionNotifications", [&] {
        json.object([&] {
          json.field("level", "error");
          writeText("message", run.failure);
        });
      });
  }

  void writeRule(std::string_view name, std::string_view summary, std::string_view help) {
    json.object([&] {
      json.field("id", name);
      writeText("shortDescription", summary);
      writeText("fullDescription", help);
      writeText("help", help);
    });
  }

  void writeTool() {
    json.field("name", "kloupe");
    json.field("version", KLOUPE_VERSION);
    json.array("rules", [&] {
      for (const FindingKind kind : allFindingKinds())
        writeRule(nameOf(kind), summaryOf(kind), helpFor(kind));
      writeRule(stoppedRule, "A launch that timed out or was interrupted.",
                "The rest of the launch was not checked. Look for a loop that never ends, or raise "
                "--timeout.");
    });
  }

  Json &json;
  const SarifRun &run;
};

} // namespace

void writeSarif(Output &output, std::span<const Finding> findings, const SarifRun &run) {
  Json::write(output, [&](Json &json) {
    json.object([&] {
      json.field("$schema", "https://json.schemastore.org/sarif-2.1.0.json");
      json.field("version", "2.1.0");
      json.array("runs", [&] { json.object([&] { Writer(json, run).writeRun(findings); }); });
    });
  });
}

} // namespace kloupe::findings
