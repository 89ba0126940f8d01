"""Ready-made protocols, and making a study from one."""

from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.studies.models import Membership, Study

DYADS = {
    "Anger/Rage": "Enojo/Desprecio",
    "Engagement/Anticipation": "Interés/A la expectativa",
    "Disgust/Disconnection": "Desagrado/Aburrimiento",
    "Fear/Worry": "Miedo/Preocupación",
    "Joy/Affection": "Alegría/Cariño",
    "Sadness/Discouragement": "Tristeza/Desánimo",
    "Surprise/Amazement": "Sorpresa/Asombro",
    "Trust/Peace": "Confianza/Paz",
}
TONES = {
    "Very negative": "Muy negativo",
    "Negative": "Negativo",
    "Neutral": "Neutro",
    "Positive": "Positivo",
    "Very positive": "Muy positivo",
}
BIPOLAR = {"minimum": -100, "maximum": 100, "step": 1, "tolerance": 50}

CONSENT = {
    "en": "You will be shown a short batch of items and asked what you make of each. Some items check "
    "attention.\n\nWe store your answers, how long they took and whether you used a phone or a laptop, under "
    "a random code. The answers may be published for research under that code, and used to train computer "
    "models.\n\nTaking part is voluntary. You can skip an item that upsets you, and stop at any time.",
    "es": "Verás una serie breve de elementos y te preguntaremos qué te parece cada uno. Algunos comprueban "
    "la atención.\n\nGuardamos tus respuestas, cuánto tardaste y si usaste un teléfono o una computadora, "
    "con un código aleatorio. Las respuestas pueden publicarse con ese código para investigación y "
    "usarse para entrenar modelos informáticos.\n\nParticipar es voluntario. Puedes omitir un elemento que "
    "te incomode y dejar de participar cuando quieras.",
}


@dataclass(frozen=True)
class Preset:
    title: str
    summary: str
    questions: list[dict[str, Any]]


PRESETS = {
    "emotion": Preset(
        "Emotion in context",
        "The protocol of Martínez-Miwa and Castelán (2023): one of eight emotions for the boxed person.",
        [
            {
                "name": "emotion",
                "prompt": {
                    "en": "Which emotion does the highlighted person show?",
                    "es": "¿Qué emoción muestra la persona señalada?",
                },
                "labels": list(DYADS),
                "translations": {"en": list(DYADS), "es": list(DYADS.values())},
            }
        ],
    ),
    "valence-arousal": Preset(
        "Valence and arousal",
        "Two sliders for each image, sound or video: how pleasant it is, and how intense.",
        [
            {
                "name": "valence",
                "kind": "slider",
                "prompt": {"en": "How pleasant is it?", "es": "¿Qué tan agradable es?"},
                "anchors": {"en": ["Unpleasant", "Pleasant"], "es": ["Desagradable", "Agradable"]},
                **BIPOLAR,
            },
            {
                "name": "arousal",
                "kind": "slider",
                "prompt": {"en": "How intense is it?", "es": "¿Qué tan intenso es?"},
                "anchors": {"en": ["Calm", "Intense"], "es": ["Tranquilo", "Intenso"]},
                **BIPOLAR,
            },
        ],
    ),
    "sentiment": Preset(
        "Sentiment of a text",
        "A five-point scale from very negative to very positive.",
        [
            {
                "name": "sentiment",
                "kind": "scale",
                "prompt": {"en": "What is the tone of this text?", "es": "¿Cuál es el tono de este texto?"},
                "labels": list(TONES),
                "translations": {"en": list(TONES), "es": list(TONES.values())},
                "tolerance": 1,
            }
        ],
    ),
}


@transaction.atomic
def create_study(owner: User, name: str, preset: str = "emotion", **settings: Any) -> Study:
    """Raises ValidationError for settings that contradict each other."""
    study = Study(name=name, **settings)
    study.full_clean()
    study.save()
    study.team.create(user=owner, role=Membership.Role.OWNER)
    study.consent_forms.create(version=1, text=CONSENT)
    for question in PRESETS[preset].questions:
        study.questions.create(**question)
    return study
