// What `kloupe where` prints.
#pragma once

#include "hostcode/where/backtrace.h"
#include "support/files.h"

#include <span>

namespace kloupe::hostcode {

struct AnswerStyle {
  bool inBacktrace = false; ///< Indented under the frame's own line, with no address.
  bool code = true;
  bool decimal = false; ///< The addresses are lines of PTX.
};

void printAnswer(Output &output, const Answer &answer, AnswerStyle style);
void printAnswersJson(Output &output, std::span<const Answer> answers);
/// The lines as they were, each followed by its answer. The culprit's also shows the code.
void printTrace(Output &output, std::span<const TraceLine> lines, bool alwaysShowCode);

} // namespace kloupe::hostcode
