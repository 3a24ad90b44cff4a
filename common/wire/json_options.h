#pragma once

#include <google/protobuf/stubs/common.h>
#include <google/protobuf/util/json_util.h>

namespace wayfix {

// Prints the proto's own field names and, if `keep_defaults`, the fields that are zero or empty.
inline google::protobuf::util::JsonPrintOptions JsonOptions(bool keep_defaults) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = keep_defaults;
#else
  options.always_print_primitive_fields = keep_defaults;
#endif
  return options;
}

}  // namespace wayfix
