"""RADV's statistics for a program, from a Vulkan device that has no hardware behind it."""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import vulkan as vk

from ..native.stages import draws_points, vertex_source
from .spirv import to_spirv

_FAMILY = "navi21"
_SAMPLERS = 16  # the least that WebGL2 promises
_STAGES = {"vert": vk.VK_SHADER_STAGE_VERTEX_BIT, "frag": vk.VK_SHADER_STAGE_FRAGMENT_BIT}


class Usage(NamedTuple):
    """Of the fragment shader, or the most of both stages where it draws points."""

    vector_registers: int
    spilled_vectors: int
    spilled_scalars: int
    scratch_bytes: int
    instructions: int

    @property
    def spills(self) -> bool:
        return bool(self.spilled_vectors or self.spilled_scalars or self.scratch_bytes)


_STATISTICS = ("VGPRs", "Spilled VGPRs", "Spilled SGPRs", "Scratch size", "Instructions")


class Compiler:
    def __init__(self) -> None:
        drivers = os.pathsep.join(map(str, Path("/usr/share/vulkan/icd.d").glob("radeon_icd*.json")))
        if not drivers:
            raise OSError("RADV is missing")
        with patch.dict(os.environ, RADV_FORCE_FAMILY=_FAMILY, VK_ICD_FILENAMES=drivers):
            application = vk.VkApplicationInfo(apiVersion=vk.VK_MAKE_VERSION(1, 3, 0))
            instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
            physical = vk.vkEnumeratePhysicalDevices(instance)[0]
        self.name = vk.vkGetPhysicalDeviceProperties(physical).deviceName
        rendering = vk.VkPhysicalDeviceDynamicRenderingFeatures(dynamicRendering=True)
        features = vk.VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR(
            pNext=rendering, pipelineExecutableInfo=True
        )
        request = vk.VkDeviceCreateInfo(
            pNext=features, ppEnabledExtensionNames=["VK_KHR_pipeline_executable_properties"]
        )
        self._device = device = vk.vkCreateDevice(physical, request, None)
        self._executables = vk.vkGetDeviceProcAddr(device, "vkGetPipelineExecutablePropertiesKHR")
        self._statistics = vk.vkGetDeviceProcAddr(device, "vkGetPipelineExecutableStatisticsKHR")
        kinds = [
            vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
            *[vk.VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER] * _SAMPLERS,
        ]
        bindings = [
            vk.VkDescriptorSetLayoutBinding(at, kind, 1, vk.VK_SHADER_STAGE_ALL_GRAPHICS)
            for at, kind in enumerate(kinds)
        ]
        one_set = vk.vkCreateDescriptorSetLayout(
            device, vk.VkDescriptorSetLayoutCreateInfo(pBindings=bindings), None
        )
        self._layout = vk.vkCreatePipelineLayout(
            device, vk.VkPipelineLayoutCreateInfo(pSetLayouts=[one_set]), None
        )

    def usage(self, source: str) -> Usage:
        """Compile a fragment shader, with the vertex shader that it would get."""
        modules = {
            stage: self._module(to_spirv(text, stage))
            for stage, text in (("vert", vertex_source(source)), ("frag", source))
        }
        pipeline = self._pipeline(source, modules)
        found = defaultdict(list)
        for index, stage in enumerate(
            self._executables(self._device, vk.VkPipelineInfoKHR(pipeline=pipeline))
        ):
            if stage.stages != _STAGES["frag"] and not draws_points(source):
                continue
            executable = vk.VkPipelineExecutableInfoKHR(pipeline=pipeline, executableIndex=index)
            for statistic in self._statistics(self._device, executable):
                found[statistic.name].append(statistic.value.u64)
        vk.vkDestroyPipeline(self._device, pipeline, None)
        for module in modules.values():
            vk.vkDestroyShaderModule(self._device, module, None)
        return Usage(*(max(found[name]) for name in _STATISTICS))

    def _module(self, code: bytes) -> Any:
        return vk.vkCreateShaderModule(
            self._device, vk.VkShaderModuleCreateInfo(codeSize=len(code), pCode=code), None
        )

    def _pipeline(self, source: str, modules: dict[str, Any]) -> Any:
        """Every target is attached and written, or the compiler would drop the work behind it."""
        targets = len(re.findall(r"\bout uvec4 target\d", source))
        rendering = vk.VkPipelineRenderingCreateInfo(
            colorAttachmentCount=targets, pColorAttachmentFormats=[vk.VK_FORMAT_R32G32B32A32_UINT] * targets
        )
        stages = [  # in a variable, because the request does not keep their names alive
            vk.VkPipelineShaderStageCreateInfo(stage=_STAGES[stage], module=module, pName="main")
            for stage, module in modules.items()
        ]
        request = vk.VkGraphicsPipelineCreateInfo(
            pNext=rendering,
            flags=vk.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
            layout=self._layout,
            pStages=stages,
            pVertexInputState=vk.VkPipelineVertexInputStateCreateInfo(),
            pInputAssemblyState=vk.VkPipelineInputAssemblyStateCreateInfo(
                topology=vk.VK_PRIMITIVE_TOPOLOGY_POINT_LIST
                if draws_points(source)
                else vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
            ),
            pViewportState=vk.VkPipelineViewportStateCreateInfo(viewportCount=1, scissorCount=1),
            pRasterizationState=vk.VkPipelineRasterizationStateCreateInfo(lineWidth=1),
            pMultisampleState=vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
            pColorBlendState=vk.VkPipelineColorBlendStateCreateInfo(
                pAttachments=[vk.VkPipelineColorBlendAttachmentState(colorWriteMask=0b1111)] * targets
            ),
            pDynamicState=vk.VkPipelineDynamicStateCreateInfo(
                pDynamicStates=[vk.VK_DYNAMIC_STATE_VIEWPORT, vk.VK_DYNAMIC_STATE_SCISSOR]
            ),
        )
        return vk.vkCreateGraphicsPipelines(self._device, None, 1, [request], None)[0]
