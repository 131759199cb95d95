add_library(stagecut_format STATIC manifest.proto)
protobuf_generate(TARGET stagecut_format)
target_include_directories(stagecut_format PUBLIC ../include)
target_link_libraries(stagecut_format PUBLIC protobuf::libprotobuf)
