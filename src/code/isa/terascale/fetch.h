// TeraScale's fetch instructions: 128 bits each, for buffers, textures, scratch and the GDS.
#pragma once

#include "isa/terascale/words.h"

#include <array>

namespace kloupe::isa::terascale {

/// The fourth word of a fetch is padding.
using FetchWords = std::array<uint32_t, 3>;

/// What the vendor's listing writes on a second line starts with this.
constexpr std::string_view secondLineStart = "FETCH_TYPE(";

/// Sets the text, the unit and the memory access. False if the words are no instruction.
bool describeFetch(const FetchWords &words, Family family, model::Instruction &out);

} // namespace kloupe::isa::terascale
