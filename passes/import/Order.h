// Which nodes of a graph are needed, and in what order.

#ifndef STAGECUT_PASSES_IMPORT_ORDER_H
#define STAGECUT_PASSES_IMPORT_ORDER_H

#include "onnx/onnx_pb.h"
#include "passes/import/Refusal.h"

namespace stagecut::importer {

using NodeList = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// The nodes that `outputs` need, each after its producers and otherwise in the
/// given order. Refuses cycles and values that are defined twice.
std::vector<const onnx::NodeProto *> orderNodes(Location location,
                                                const NodeList &nodes,
                                                ArrayRef<StringRef> outputs);

} // namespace stagecut::importer

#endif // STAGECUT_PASSES_IMPORT_ORDER_H
