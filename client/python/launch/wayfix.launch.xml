<!-- ros2 launch wayfix.launch.xml map:=office image:=/camera/color/image_raw
     docs/ros2.md describes the arguments. wayfix-ros must be on the PATH. -->
<launch>
  <arg name="map" description="The name of the map on the server"/>
  <arg name="namespace" default="/"/>
  <arg name="use_sim_time" default="false"/>
  <arg name="server" default="$(env WAYFIX_SERVER 127.0.0.1:50051)"/>
  <arg name="image" default="image" description="The image topic, without /compressed"/>
  <arg name="image_transport" default="raw" description="raw or compressed"/>
  <arg name="range" default="none" description="none, depth, compressed_depth or disparity"/>
  <arg name="depth" default="depth" description="The depth topic, registered to the image"/>
  <arg name="disparity" default="disparity"/>
  <arg name="tf_static" default="/tf_static" description="tf_static for a namespaced tf tree"/>
  <arg name="base_frame" default="base_link"/>
  <arg name="pose_belief" default="pose" description="none, pose, particle_cloud or pose_array"/>
  <arg name="landmarks" default="recognize" description="off, recognize or learn"/>
  <arg name="seed_initial_pose" default="false"/>

  <node exec="wayfix-ros" name="wayfix" namespace="$(var namespace)" output="screen">
    <param name="map" value="$(var map)"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
    <param name="server" value="$(var server)"/>
    <param name="image_transport" value="$(var image_transport)"/>
    <param name="range" value="$(var range)"/>
    <param name="base_frame" value="$(var base_frame)"/>
    <param name="pose_belief" value="$(var pose_belief)"/>
    <param name="landmarks" value="$(var landmarks)"/>
    <param name="seed_initial_pose" value="$(var seed_initial_pose)"/>
    <remap from="image" to="$(var image)"/>
    <remap from="depth" to="$(var depth)"/>
    <remap from="disparity" to="$(var disparity)"/>
    <remap from="/tf_static" to="$(var tf_static)"/>
  </node>
</launch>
