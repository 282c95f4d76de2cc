--!strict
-- Opens or closes the window that `data.window` names, when the pointer goes down and up on it.

local button = {}

local function is_under(self: Object, event: PointerEvent): boolean
	local rect = self.state.rect
	return event.x >= rect[1] and event.x < rect[1] + rect[3] and event.y >= rect[2] and event.y < rect[2] + rect[4]
end

local function toggle(window: Object)
	window.visible = not window.visible
	if window.visible then
		for _, other in world.find({ tag = "window" }) do
			window.z = if other == window then window.z else math.max(window.z, other.z + 1)
		end
	end
	local switch = world.get(`{window.id}-button`)
	if switch then
		switch.opacity = if window.visible then 1 else 0.45
	end
end

function button.on_pointer(self: Object, event: PointerEvent)
	if event.button ~= 0 then
		return
	elseif event.action == "down" then
		self.tint, self.data.pressed = "#b0b0b0", true
	elseif event.action == "up" and self.data.pressed then
		self.tint, self.data.pressed = "white", nil
		local window = world.get(self.data.window)
		if window and not event.cancelled and is_under(self, event) then
			toggle(window)
		end
	end
end

return button
