// The .isa dumps of AMD's driver, read and written out again.
#include "formats/listing/vendor_listing.h"
#include "render/listing.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  formats::listing::probe(input);
  formats::Contents contents;
  formats::listing::read(input, {}, contents);
  render::ListingOptions options{.syntax = isa::Syntax::Amd};
  Output output("/dev/null");
  render::writeListing(output, *contents.module,
                       render::makeListingDecoder(*contents.module, options).get(), options);
}
