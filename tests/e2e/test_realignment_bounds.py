"""Realignments that are each possible must not add up to a map that is not."""

import grpc

import wayfix
from support.streams import ending_of
from wayfix.v1 import map_service_pb2 as maps


def test_realignments_cannot_carry_a_map_out_of_bounds(start_server, survey):
    server = start_server()
    with wayfix.Client(server.address) as client:
        client.add_views("site", [next(survey.views())], recording="walk")
        move = maps.RealignRequest(map="site", new_from_old={"position": {"x": 6e8}})
        client.maps.Realign(move)
        before = client.maps.ListViews(maps.ListViewsRequest(map="site"))
        code, message = ending_of(lambda: client.maps.Realign(move))
        assert code == grpc.StatusCode.INVALID_ARGUMENT
        assert "would move the map 1.2e+09 m" in message
        assert client.maps.ListViews(maps.ListViewsRequest(map="site")) == before
