// Findings as kloupe's own JSON.
#include "findings/findings.h"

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
  if (!finding.onHost)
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
  if (finding.launch != 0)
    json.field("launch", finding.launch);
  if (finding.launch != 0 || finding.onHost)
    json.list("host_stack", finding.hostStack);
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

} // namespace kloupe::findings
