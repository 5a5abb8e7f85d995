//! The command buffer and the objects of one job.

use std::cell::RefCell;

use ash::{prelude::VkResult, vk};

use super::{Result, Vulkan};

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);
type Cleanup = Box<dyn FnOnce(&ash::Device)>;

/// Records commands, and destroys what was created for them when it ends.
pub(super) struct Scope<'a> {
    pub vulkan: &'a Vulkan,
    pub device: &'a ash::Device,
    pub commands: vk::CommandBuffer,
    cleanups: RefCell<Vec<Cleanup>>,
}

impl<'a> Scope<'a> {
    pub fn begin(vulkan: &'a Vulkan) -> Result<Self> {
        let device = &vulkan.device;
        let commands = vk::CommandBuffer::null();
        let mut scope = Self { vulkan, device, commands, cleanups: RefCell::default() };
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(vulkan.queue_family);
        // SAFETY: the pool is new, and only this scope uses it.
        unsafe {
            let pool = device.create_command_pool(&pool, None);
            let pool = scope.own(pool, ash::Device::destroy_command_pool)?;
            let one =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            scope.commands = device.allocate_command_buffers(&one)?[0];
            device.begin_command_buffer(scope.commands, &vk::CommandBufferBeginInfo::default())?;
        }
        Ok(scope)
    }

    /// Takes charge of a new object.
    ///
    /// # Safety
    ///
    /// It must belong to this device, and nothing else may destroy it.
    pub unsafe fn own<T: Copy + 'static>(
        &self,
        created: VkResult<T>,
        destroy: Destroy<T>,
    ) -> Result<T> {
        let object = created?;
        // SAFETY: the caller vouches for the object, and `submit` waits for the work that uses it.
        let cleanup = move |device: &ash::Device| unsafe { destroy(device, object, None) };
        self.cleanups.borrow_mut().push(Box::new(cleanup));
        Ok(object)
    }

    /// Memory with the required properties, on the device if there is such.
    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        required: vk::MemoryPropertyFlags,
        flags: vk::MemoryAllocateFlags,
    ) -> Result<vk::DeviceMemory> {
        let Vulkan { instance, physical, .. } = self.vulkan;
        // SAFETY: the device is one of this instance's.
        let memory = unsafe { instance.api.get_physical_device_memory_properties(*physical) };
        let find = |wanted| {
            (0..memory.memory_type_count).find(|&index| {
                needs.memory_type_bits >> index & 1 != 0
                    && memory.memory_types[index as usize].property_flags.contains(wanted)
            })
        };
        let index = find(required | vk::MemoryPropertyFlags::DEVICE_LOCAL)
            .or_else(|| find(required))
            .ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
        let allocate = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index)
            .push_next(&mut flags);
        // SAFETY: the type is one of the device's, and the memory is new.
        unsafe { self.own(self.device.allocate_memory(&allocate, None), ash::Device::free_memory) }
    }

    /// Makes all that was recorded so far visible to all that follows, and to the host.
    pub fn barrier(&self) {
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(
                vk::AccessFlags::MEMORY_READ
                    | vk::AccessFlags::MEMORY_WRITE
                    | vk::AccessFlags::HOST_READ,
            );
        self.pipeline_barrier(&[barrier], &[]);
    }

    pub fn pipeline_barrier(
        &self,
        memory: &[vk::MemoryBarrier],
        images: &[vk::ImageMemoryBarrier],
    ) {
        let before = vk::PipelineStageFlags::ALL_COMMANDS;
        let after = before | vk::PipelineStageFlags::HOST;
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the command buffer is recording, outside any rendering.
        unsafe {
            self.device.cmd_pipeline_barrier(
                self.commands,
                before,
                after,
                flags,
                memory,
                &[],
                images,
            );
        }
    }

    /// Ends the recording.
    pub fn end(&self) -> Result<()> {
        // SAFETY: the command buffer is recording, outside any rendering.
        Ok(unsafe { self.device.end_command_buffer(self.commands) }?)
    }

    /// Runs the commands and waits for them.
    pub fn submit(&self) -> Result<()> {
        let commands = [self.commands];
        let submit = vk::SubmitInfo::default().command_buffers(&commands);
        // SAFETY: the objects that the commands use live until the scope ends, after the wait.
        unsafe {
            let queue = self.device.get_device_queue(self.vulkan.queue_family, 0);
            self.device.queue_submit(queue, &[submit], vk::Fence::null())?;
            Ok(self.device.queue_wait_idle(queue)?)
        }
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        self.cleanups.get_mut().drain(..).rev().for_each(|cleanup| cleanup(self.device));
    }
}
