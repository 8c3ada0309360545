"""Until its code has been run or read, a scene's view names things that the picture does not have."""

import pytest
from msgspec.structs import replace

from mmaviz.scene.code_scenes import waiting
from mmaviz.scene.edits import with_view
from mmaviz.scene.opening import open_target
from mmaviz.scene.schema import Callout


@pytest.mark.parametrize("name, select", [("scoreboard-wait", "r56[0,0]"), ("bug-race", "A[0,0]")])
def test_a_saved_view_is_kept_through_the_wait(user, name, select):
    opened = open_target(name)
    document = with_view(opened.document, select=select, zoom=select, callouts=(Callout(select=select, text="Here"),))
    user.session.open(replace(opened, document=document, run=waiting(document)))
    user.picture()
    assert user.session.view.select == select
    assert not user.window.side.values.cell.isEnabled()
