<!-- Wayfix as Nav2's localizer, in place of nav2_bringup's localization_launch.py:
     ros2 launch localization.launch.xml map:=office grid:=office.yaml image:=/camera/image_raw
     It also takes the arguments of wayfix.launch.xml. -->
<launch>
  <arg name="map" description="The name of the map on the server"/>
  <arg name="grid" description="The YAML file of the occupancy grid, for Nav2's map server"/>
  <arg name="namespace" default="/"/>
  <arg name="use_sim_time" default="false"/>
  <arg name="map_frame" default="map"/>
  <!-- Nav2's launch files keep tf in the robot's namespace. -->
  <arg name="tf" default="tf"/>
  <arg name="tf_static" default="tf_static"/>
  <arg name="pose_belief" default="none"/>

  <node pkg="nav2_map_server" exec="map_server" name="map_server" namespace="$(var namespace)" output="screen">
    <param name="yaml_filename" value="$(var grid)" type="str"/>
    <param name="frame_id" value="$(var map_frame)" type="str"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>

  <node pkg="nav2_lifecycle_manager" exec="lifecycle_manager" name="lifecycle_manager_localization" namespace="$(var namespace)" output="screen">
    <param name="autostart" value="true"/>
    <param name="node_names" value="[map_server]"/>
    <param name="use_sim_time" value="$(var use_sim_time)"/>
  </node>

  <include file="$(dirname)/wayfix.launch.xml">
    <arg name="map" value="$(var map)"/>
    <arg name="publish_tf" value="true"/>
  </include>
</launch>
