// The phrases that the outline, the pictures and the report share.
#pragma once

#include "analysis/function_analysis.h"

namespace kloupe::render {

/// The first `columns` characters, with an ellipsis as the last if there were more.
std::string shortened(std::string_view text, size_t columns);
/// How many characters `text` has.
size_t columnsOf(std::string_view text);

/// Whether it touches private memory, which is where spilled registers and the stack are.
bool maySpill(const analysis::FunctionAnalysis &function, const model::Instruction &instruction);

/// "0x1c", or for PTX "line 52".
std::string placeOf(const analysis::FunctionAnalysis &function, uint32_t instruction);
/// The block's label if the input gives it one, or else its place.
std::string placeOfBlock(const analysis::FunctionAnalysis &function, analysis::BlockId block);
/// With a block's name in place of a target's address.
std::string operandsOf(const analysis::FunctionAnalysis &function,
                       const model::Instruction &instruction);
/// Guard, mnemonic and operands.
std::string textOf(const analysis::FunctionAnalysis &function,
                   const model::Instruction &instruction);
/// The user's source line that most of `code` comes from.
std::optional<model::SourcePosition> mainPosition(const analysis::FunctionAnalysis &function,
                                                  analysis::Code code);
/// "B2–B5, B9", cut short after `mostRuns` runs. `blocks` is ascending.
std::string blockList(std::span<const analysis::BlockId> blocks, size_t mostRuns);
/// "loop 2: 3 blocks, 40 instructions". Loops are numbered from 0, as in JSON.
std::string describeLoop(const analysis::LoopNest &nest, analysis::LoopId loop);
/// "unreachable" and the like; empty for a block that control reaches.
std::string_view whyUnreached(const analysis::FunctionAnalysis &function, analysis::BlockId block);

/// "kernel, gfx900".
std::string describeKind(const analysis::FunctionAnalysis &function);
/// "42 instructions, 5 blocks, 1 loop".
std::string describeSize(const analysis::FunctionAnalysis &function);
/// Mix, memory, branches, registers and occupancy, as far as they apply.
model::Properties describeStatistics(const analysis::FunctionAnalysis &function);

} // namespace kloupe::render
