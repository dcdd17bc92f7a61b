// Where drivers differ in their build options.
#pragma once

#include "clsource/option_words.h"

namespace kloupe::clsource {

/// Drops those of -save-temps, -g and -s PATH that the platform of this name does not know. They
/// cannot be tried first: some drivers crash on them.
void dropForeignOptions(std::vector<BuildOption> &options, std::string_view platform);

/// Whether the platform of this name looks for included files there before the folders of -I.
bool searchesWorkingFolderFirst(std::string_view platform);

} // namespace kloupe::clsource
