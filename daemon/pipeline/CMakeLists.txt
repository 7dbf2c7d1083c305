add_library(v2xauth_pipeline STATIC deadline_queue.cpp duplicate_memory.cpp last_checks.cpp pipeline.cpp statistics.cpp
                                    workers.cpp)
target_link_libraries(v2xauth_pipeline PUBLIC v2xauth_schemes)
