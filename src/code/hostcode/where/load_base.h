// The load base of a position-independent program, where the user does not give it.
//
// A program is loaded at a page boundary, so an address keeps its offset within a page. Of the
// pages of code, the right one puts each frame on an instruction, and all but one on a call.
#pragma once

#include "hostcode/where/program.h"

namespace kloupe::hostcode {

/// Unwinders give a caller's frame as the return address, or as that minus one.
bool isCallSite(Program &program, uint64_t address);

/// Whether Linux loads position-independent programs, and not libraries, around that address.
bool isInProgramArea(model::Isa isa, uint64_t address);

/// The one base that suits these frames of a stack best; nothing if there is none, or a tie.
std::optional<uint64_t> inferBase(Program &program, std::span<const uint64_t> frames);

/// Corrects the fileAddress of answers that lie outside the file, where the base can be told.
void removeUnstatedBase(Program &program, std::span<Answer> answers);

/// Why an address is in no section, and what to do.
std::string whyOutside(const formats::host::Image &image, const Answer &answer, bool hasBase);

} // namespace kloupe::hostcode
