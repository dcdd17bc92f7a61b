// What `kloupe where` prints.
#pragma once

#include "hostcode/where/answer.h"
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

} // namespace kloupe::hostcode
