stagecut_tablegen(Ops.td Dialect.h.inc -gen-dialect-decls -dialect=graph)
stagecut_tablegen(Ops.td Dialect.cpp.inc -gen-dialect-defs -dialect=graph)
stagecut_tablegen(Base.td Types.h.inc -gen-typedef-decls -typedefs-dialect=graph)
stagecut_tablegen(Base.td Types.cpp.inc -gen-typedef-defs -typedefs-dialect=graph)
stagecut_tablegen(Base.td Attributes.h.inc -gen-attrdef-decls -attrdefs-dialect=graph)
stagecut_tablegen(Base.td Attributes.cpp.inc -gen-attrdef-defs -attrdefs-dialect=graph)
stagecut_tablegen(Base.td Enums.h.inc -gen-enum-decls)
stagecut_tablegen(Base.td Enums.cpp.inc -gen-enum-defs)
stagecut_tablegen(Base.td Interfaces.h.inc -gen-op-interface-decls)
stagecut_tablegen(Base.td Interfaces.cpp.inc -gen-op-interface-defs)
stagecut_tablegen(Ops.td Ops.h.inc -gen-op-decls)
stagecut_tablegen(Ops.td Ops.cpp.inc -gen-op-defs)

stagecut_library(stagecut_graph
  Builder.cpp Dialect.cpp Dim.cpp DimText.cpp Folders.cpp Function.cpp Inference.cpp Layout.cpp
  Ops.cpp Placement.cpp
  LINK MLIRDialectUtils MLIRSideEffectInterfaces)
