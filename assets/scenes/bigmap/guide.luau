--!strict
-- A click on the ship, on a buoy or on a button makes that viewer's camera follow it, until the viewer pans.

local guide = {}

-- The object that a click is meant for. A button names it in `data.follow`, and a sign stands for its buoy.
local function target_of(clicked: Object): Object?
	local object = world.get(clicked.data.follow or clicked.parent) or clicked
	return if table.find(object.tags, "landmark") then object else nil
end

function guide.on_any_pointer(_self: Object, event: PointerEvent)
	local clicked, viewer = world.get(event.id), world.viewer(event.viewer)
	local target = if clicked and event.action == "up" and not event.cancelled then target_of(clicked) else nil
	if target and viewer then
		viewer.follow, viewer.zoom = target.id, 1
	end
end

return guide
