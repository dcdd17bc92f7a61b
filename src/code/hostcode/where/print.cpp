#include "hostcode/where/print.h"

#include "formats/demangle.h"
#include "render/json.h"
#include "support/terminal.h"
#include "support/text.h"

namespace kloupe::hostcode {
namespace {

std::string_view nameOf(Basis basis) {
  constexpr std::string_view names[] = {"none", "debug-info", "twin", "symbols", "map"};
  return names[static_cast<size_t>(basis)];
}

std::string_view explain(const Answer &answer) {
  constexpr std::string_view texts[] = {
      "no symbol names it; --map or --twin may", "debug information",
      "the twin, which has the same code for this function", "symbols; the line needs -g or --twin",
      "the map; the line needs -g or --twin"};
  if (answer.failed || answer.code.empty())
    return answer.basis == Basis::DebugInfo ? texts[1] : nameOf(answer.basis);
  return texts[static_cast<size_t>(answer.basis)];
}

std::string describe(const Frame &frame) {
  std::string text = frame.function.empty() ? "??" : frame.function;
  if (!frame.file.empty())
    text += " at " + frame.file + (frame.line ? fmt::format(":{}", frame.line) : " (no line)");
  if (frame.line && frame.column)
    text += fmt::format(":{}", frame.column);
  return printable(text);
}

std::string headline(const Answer &answer) {
  if (answer.basis == Basis::DebugInfo || answer.basis == Basis::Twin)
    return describe(answer.frames.front());
  if (answer.symbol.empty())
    return "??";
  return printable(fmt::format("{}+{:#x}{}", formats::demangle(answer.symbol), answer.offset,
                               answer.object.empty() ? "" : " in " + answer.object));
}

void writeAnswer(render::Json &json, const Answer &answer) {
  json.field("address", answer.address);
  json.field("file_address", answer.fileAddress);
  json.field("basis", nameOf(answer.basis));
  json.array("frames", [&] {
    for (const Frame &frame : answer.frames)
      json.object([&] {
        json.field("function", frame.function);
        json.field("file", frame.file);
        json.field("line", frame.line);
        json.field("column", frame.column);
      });
  });
  if (!answer.symbol.empty()) {
    json.field("symbol", answer.symbol);
    json.field("offset", answer.offset);
  }
  if (!answer.object.empty())
    json.field("object", answer.object);
  if (!answer.notes.empty())
    json.list("notes", answer.notes);
  if (answer.code.empty())
    return;
  json.array("code", [&] {
    for (const CodeLine &line : answer.code)
      json.object([&] {
        json.field("address", line.address);
        json.field("text", line.text);
        json.field("here", line.here);
      });
  });
  json.list("calls", answer.calls);
  json.list("globals", answer.globals);
  json.list("constants", answer.constants);
}

} // namespace

void printAnswer(Output &output, const Answer &answer, AnswerStyle style) {
  auto number = [&](uint64_t n) {
    return style.decimal ? fmt::format("line {}", n) : fmt::format("{:#x}", n);
  };
  std::string_view indent = style.inBacktrace ? "       " : "  ";
  output.print("{} {}", style.inBacktrace ? "    =>" : number(answer.address) + ":",
               styled(headline(answer), Style::Bold, output.colour()));
  if (!answer.symbol.empty() || answer.basis != Basis::None)
    output.print("  [{}]", explain(answer));
  output.write("\n");
  for (size_t i = 1; i < answer.frames.size(); ++i)
    output.print("{}inlined into {}\n", indent, describe(answer.frames[i]));
  for (const std::string &note : answer.notes)
    output.print("{}note: {}\n", indent, printable(note));
  if (!style.code)
    return;
  for (const CodeLine &line : answer.code)
    output.print("{}{} {}  {}\n", indent, line.here ? ">" : " ", number(line.address),
                 printable(line.text));
  for (auto [title, list] :
       {std::pair("calls", &answer.calls), std::pair("globals", &answer.globals),
        std::pair("constants", &answer.constants)})
    if (!list->empty())
      output.print("{}{} nearby: {}\n", indent, title, printable(join(*list, ", ")));
}

void printTrace(Output &output, std::span<const TraceLine> lines, bool alwaysShowCode) {
  for (const TraceLine &line : lines) {
    output.print("{}\n", printable(line.text));
    if (line.answer)
      printAnswer(output, *line.answer, {true, line.culprit || alwaysShowCode});
  }
}

void printAnswersJson(Output &output, std::span<const Answer> answers) {
  render::Json::document(output, [&](render::Json &json) {
    json.array("addresses", [&] {
      for (const Answer &answer : answers)
        json.object([&] { writeAnswer(json, answer); });
    });
  });
}

} // namespace kloupe::hostcode
