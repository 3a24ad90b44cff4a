"""tf's tree of frames."""

import numpy as np

from wayfix.geometry import Matrix, inverse
from wayfix.ros.messages import Message, frame_name, stamp_ns, transform_matrix
from wayfix.track import Track


class TransformTree:
    """Every frame's parent, and its pose there."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: dict[str, Matrix] = {}
        self._moving: dict[str, Track] = {}
        self._second_parents: dict[str, str] = {}

    def add(self, message: Message, *, static: bool) -> None:
        """Takes a TFMessage."""
        for stamped in message.transforms:
            parent, child = frame_name(stamped.header.frame_id), frame_name(stamped.child_frame_id)
            pose = transform_matrix(stamped.transform)
            if not np.isfinite(pose).all():
                continue
            if self._parents.setdefault(child, parent) != parent:
                self._second_parents[child] = parent
            elif static:
                self._static[child] = pose
            else:
                self._moving.setdefault(child, Track()).add(stamp_ns(stamped), pose)

    def lineage(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = self._first_lineage(frame)
        self._check_single_parents(frames)
        return frames

    def parent(self, frame: str) -> str | None:
        return self._parents.get(frame)

    def children(self, frame: str) -> list[str]:
        return [child for child, parent in self._parents.items() if parent == frame]

    def connects(self, target: str, source: str) -> bool:
        return self.lineage(target)[-1] == self.lineage(source)[-1]

    def always_at_parent(self, frame: str) -> bool:
        poses = [self._static[frame]] if frame in self._static else self._moving[frame].poses
        return bool(np.allclose(poses, np.eye(4), atol=1e-9))

    def lookup(self, target: str, source: str, time_ns: int = 0) -> Matrix | None:
        """target_from_source, or None if tf does not say. Only links between the two matter."""
        targets, sources = self._first_lineage(target), self._first_lineage(source)
        shared = next((frame for frame in sources if frame in targets), None)
        if shared is None:
            self._check_single_parents(targets + sources)
            return None
        shared_from_target = self._compose(targets[: targets.index(shared)], time_ns)
        shared_from_source = self._compose(sources[: sources.index(shared)], time_ns)
        if shared_from_target is None or shared_from_source is None:
            return None
        return inverse(shared_from_target) @ shared_from_source

    def _first_lineage(self, frame: str) -> list[str]:
        frames = [frame]
        while (parent := self._parents.get(frames[-1])) is not None:
            if parent in frames:
                raise ValueError(f"in tf, '{parent}' is its own ancestor")
            frames.append(parent)
        return frames

    def _check_single_parents(self, frames: list[str]) -> None:
        for frame in frames:
            if other := self._second_parents.get(frame):
                parent = self._parents[frame]
                raise ValueError(f"in tf, '{frame}' has two parents: '{parent}' and '{other}'")

    def _compose(self, frames: list[str], time_ns: int) -> Matrix | None:
        self._check_single_parents(frames)
        pose = np.eye(4)
        for frame in frames:
            link = self._static[frame] if frame in self._static else self._moving[frame].at(time_ns)
            if link is None:
                return None
            pose = link @ pose
        return pose
