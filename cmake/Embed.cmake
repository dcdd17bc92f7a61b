# Writes the C++ file behind kloupe_embed.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(SIZE ${INPUT} size)
file(WRITE ${OUTPUT} "#include <string_view>
namespace kloupe::embedded {
extern const std::string_view ${NAME}{\"${bytes}\", ${size}};
}
")
