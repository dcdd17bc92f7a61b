// Findings as kloupe's own JSON, and as SARIF 2.1.0 for code-scanning services.
#include "findings/findings.h"

#include <algorithm>

namespace kloupe::findings {
namespace {

using render::Json;

void writePlace(Json &json, const Frame &frame) {
  json.field("file", frame.file);
  json.field("line", frame.line);
  json.field("column", frame.column);
  json.field("function", frame.function);
}

void writeStack(Json &json, const CallStack &stack) {
  writePlace(json, stack.front());
  if (stack.front().address)
    json.field("address", *stack.front().address);
  if (stack.front().codeLine != 0)
    json.field("code_line", stack.front().codeLine);
  json.array("stack", [&] {
    for (const Frame &frame : stack)
      json.object([&] { writePlace(json, frame); });
  });
}

void writeWorkItem(Json &json, const WorkItem &item) {
  json.list("work_item", item.global);
  json.list("local_id", item.local);
  json.list("group", item.group);
}

void writeFinding(Json &json, const Finding &finding) {
  json.field("kind", nameOf(finding.kind));
  json.field("kernel", finding.kernel);
  json.field("message", finding.message);
  writeStack(json, finding.stack);
  writeWorkItem(json, finding.workItem);
  json.field("count", finding.count);
  json.array("related", [&] {
    if (!finding.related)
      return;
    json.object([&] {
      json.field("message", finding.related->message);
      writeStack(json, finding.related->stack);
      if (finding.related->workItem)
        writeWorkItem(json, *finding.related->workItem);
    });
  });
  json.list("hints", finding.hints);
  if (finding.launch != 0) {
    json.field("launch", finding.launch);
    json.list("host_stack", finding.hostStack);
  }
}

std::string uriOf(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char byte : path) {
    const bool isPlain = (byte < 0x80 && std::isalnum(byte)) ||
                         std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += isPlain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// SARIF counts characters where compilers count bytes.
uint64_t characterColumn(const Frame &frame) {
  const std::string_view before = frame.sourceLine.text().substr(0, frame.column - 1);
  return frame.column -
         std::ranges::count_if(before, [](unsigned char byte) { return (byte & 0xc0) == 0x80; });
}

void writeText(Json &json, std::string_view name, std::string_view text) {
  json.object(name, [&] { json.field("text", text); });
}

void writeSarifLocation(Json &json, const Frame &frame) {
  json.object("physicalLocation", [&] {
    json.object("artifactLocation", [&] { json.field("uri", uriOf(frame.file)); });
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

void writeSarifResult(Json &json, const Finding &finding) {
  json.field("ruleId", nameOf(finding.kind));
  json.field("ruleIndex", static_cast<unsigned>(finding.kind));
  json.field("level", "error");
  std::string message = fmt::format("{} (kernel {}, work-item {})", finding.message, finding.kernel,
                                    finding.workItem.describe());
  for (const std::string &hint : finding.hints)
    message += "; " + hint;
  writeText(json, "message", message);
  json.field("occurrenceCount", finding.count);
  json.array("locations",
             [&] { json.object([&] { writeSarifLocation(json, finding.stack.front()); }); });
  json.array("stacks", [&] {
    json.object([&] {
      json.array("frames", [&] {
        for (const Frame &frame : finding.stack)
          json.object([&] { json.object("location", [&] { writeSarifLocation(json, frame); }); });
      });
    });
  });
  if (finding.related)
    json.array("relatedLocations", [&] {
      json.object([&] {
        writeSarifLocation(json, finding.related->stack.front());
        writeText(json, "message", finding.related->message);
      });
    });
}

void writeSarifTool(Json &json) {
  json.field("name", "kloupe");
  json.field("version", KLOUPE_VERSION);
  json.array("rules", [&] {
    for (const FindingKind kind : allFindingKinds())
      json.object([&] {
        json.field("id", nameOf(kind));
        writeText(json, "shortDescription", summaryOf(kind));
      });
  });
}

} // namespace

void writeJson(Json &json, std::span<const Finding> findings) {
  json.array("findings", [&] {
    for (const Finding &finding : findings)
      json.object([&] { writeFinding(json, finding); });
  });
}

void writeJson(Json &json, std::span<const Position> positions) {
  json.array("positions", [&] {
    for (const Position &position : positions)
      json.object([&] {
        writeStack(json, position.stack);
        writeWorkItem(json, position.first);
        json.field("count", position.count);
        json.field("waiting", position.waiting);
      });
  });
}

void writeSarif(Output &output, std::span<const Finding> findings) {
  Json::write(output, [&](Json &json) {
    const auto writeRun = [&] {
      json.object("tool", [&] { json.object("driver", [&] { writeSarifTool(json); }); });
      json.field("columnKind", "unicodeCodePoints");
      json.array("results", [&] {
        for (const Finding &finding : findings)
          json.object([&] { writeSarifResult(json, finding); });
      });
    };
    json.object([&] {
      json.field("$schema", "https://json.schemastore.org/sarif-2.1.0.json");
      json.field("version", "2.1.0");
      json.array("runs", [&] { json.object(writeRun); });
    });
  });
}

} // namespace kloupe::findings
