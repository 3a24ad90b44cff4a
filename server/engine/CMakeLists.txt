wayfix_library(engine
  SOURCES engine.cc janitor.cc limits.cc worker_pool.cc
          edits/edit_commit.cc edits/landmark_edits.cc edits/landmark_naming.cc
          edits/layout_edit.cc edits/place_edits.cc edits/place_split.cc edits/pose_update.cc
          edits/refresh_edits.cc edits/view_changes.cc edits/view_upload.cc edits/whole_maps.cc
          jobs/model_building.cc jobs/realignment.cc jobs/trainer.cc jobs/training_job.cc
          jobs/view_posing.cc
          maps/commit_watch.cc maps/map_state.cc maps/open_map.cc maps/open_maps.cc
          maps/place_health.cc maps/refresh_inbox.cc maps/view_tallies.cc
          streams/frame_queue.cc streams/frame_run.cc streams/robot_board.cc streams/stream.cc
          streams/stream_refresher.cc streams/streams.cc streams/trail.cc
  PUBLIC pipeline refresh store training
  PRIVATE log)
