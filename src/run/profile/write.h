// A profile as text, as JSON, and as coverage.
#pragma once

#include "profile/profile.h"
#include "render/json.h"

namespace kloupe::profile {

struct TextOptions {
  size_t mostAdvice = 5;
  bool instructions = false; ///< List those too.
};

void writeText(Output &output, const Profile &profile, const TextOptions &options);
/// The fields of the open object.
void writeJson(render::Json &json, const Profile &profile);
void writeCounts(render::Json &json, const Counts &counts);
/// What the report's page needs for its heat, as page/types.d.ts has it.
void writeHeat(render::Json &json, const Profile &profile);
/// Sources that are not on the disk go into the folder `path`.sources, where genhtml finds them.
void writeLcov(const std::string &path, const Profile &profile);

/// "blur.cl:12", or the file alone for code without lines.
std::string placeOf(const Where &where);

} // namespace kloupe::profile
