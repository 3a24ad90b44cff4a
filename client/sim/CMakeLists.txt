wayfix_library(sim
  SOURCES building.cc camera_mount.cc canvas.cc floor_plan.cc hangings.cc interior.cc lighting.cc
          materials.cc movers.cc odometry.cc pass.cc pattern.cc projection.cc rasterizer.cc
          recording_writer.cc renderer.cc route.cc simulate.cc texture.cc things.cc
  PUBLIC common)
