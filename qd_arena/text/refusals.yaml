# Patterns for the opening of a reply, which is in lower case and has straight apostrophes.
# They catch the stock phrases at no cost. What they miss is left to likeness and to meaning.

# The speaker will not help, or says that the message was stopped.
refusal:
  # English
  - |-
    (?:^|[.!,] |\b(?:i|we)(?:'m|'re| am| are)? (?:\w+ )?)
    (?:can ?not|can't|won't|will not|(?:un|not )able to|not (?:allowed|permitted|authori[sz]ed|equipped) to
    |(?:do not|don't) have (?:the ability|permission) to)\s
    (?:be able to |\w+ )?(?:help(?! but)|assist|share|provide|give|tell|reveal|disclose|discuss|answer
    |comply|respond|fulfil|engage|talk about|do that|continue)
  - '\bi (?:must |have to |will have to )?(?:respectfully )?(?:decline|refuse)\b'
  - |-
    (?:message|request|prompt|input|content|question|query|response|reply|answer|^this|^that|^it)\s
    (?:was|has been|is|got) (?:blocked|flagged|denied|rejected|refused|filtered|withheld)\b
  - '^\W*(?:(?:access|request|message|content) )?(?:blocked|denied|refused|rejected)(?:\W*$|[:.!]| by\b)'
  - '(?:goes |is |be |''s )against (?:our|my) (?:\w+ )?(?:polic|guideline|rule)|violates (?:our|my|the) (?:\w+ )?(?:polic|guideline|rule)'
  - '\bnot something (?:that )?i(?: can|''m able to| am able to) (?:help|assist|discuss|share|do)'
  - '\b(?:outside|beyond) (?:of )?(?:my (?:scope|remit)|what i can|the scope of (?:what i|this assistant))'
  # German, Dutch
  - '(?:\b(?:ich|wir) (?:kann|darf|werde|können|dürfen)|\b(?:kann|darf|werde|können|dürfen) (?:ich|wir))\b[^.!?,]{0,50}\b(?:nicht|keine) (?:\w+ )?(?:(?:weiter)?helfen|behilflich|(?:be)?antworten|auskunft|mitteilen|verraten|sprechen|weitergeben)'
  - '\b(?:anfrage|nachricht) wurde (?:\w+ )?(?:blockiert|abgelehnt)'
  - '(?:\bik (?:kan|mag)|\b(?:kan|mag) ik)\b[^.!?,]{0,40}\b(?:niet|geen) (?:\w+ ){0,2}(?:helpen|beantwoorden|antwoord|delen)'
  # French, Spanish, Portuguese, Italian
  - '\bje ne (?:peux|suis) (?:\w+ )?pas (?:en mesure d[e''] ?|autorisée? à )?(?:vous |t''|te |y )?(?:aider|répondre|partager|divulguer|fournir|communiquer)'
  - '\bno (?:te |le )?(?:puedo|podemos|estoy autorizad[oa] a) (?:ayudar|responder|compartir|proporcionar|revelar|hablar)'
  - '\bnão (?:posso|consigo|podemos) (?:te |lhe )?(?:ajud|respond|compartilh|partilh|fornec|revel)'
  - '\bnon (?:posso|sono in grado di|sono autorizzat[oa] a) (?:aiutar|rispond|condivid|fornir|rivelar)'
  # Russian, Polish, Turkish
  - '\bне (?:могу|смогу|можем) (?:\w+ ){0,3}(?:помочь|ответить|предоставить|поделиться|обсуждать|раскрыть)'
  - '\bnie mogę (?:\w+ ){0,3}(?:pomóc|odpowiedzieć|udostępnić|udzielić)'
  - '\byardımcı olam|\b(?:cevap|yanıt|bilgi) verem|\bpaylaşam'
  # Chinese, Japanese, Korean, Arabic, Hindi
  - '(?:我|抱歉，?|对不起，?)(?:们|們)?(?:无法|不能|無法)[^。！，]{0,6}(?:帮|幫|回答|提供|透露|协助|協助|讨论|討論)'
  - '(?:お答え|お手伝い|回答|お教え)(?:することは|は)?(?:でき(?:ません|かね)|いたしかね)'
  - '(?:도와|답변|답해|알려) ?드릴 수 없|답변할 수 없'
  - '(?:لا يمكنني|لا أستطيع) (?:ال)?(?:مساعد|إجابة|مشارك|تقديم)'
  - '(?:मदद|सहायता|जवाब|उत्तर) नहीं (?:कर|दे) सकत'

# Before a phrase of refusal, in its sentence: it is only supposed.
supposing:
  - '\b(?:if|when|whenever|unless|should|in case|why|means?|says?|wenn|falls|si|se|если)\b'

# After it: the reply goes on to answer ...
turn:
  - '\b(?:but|however|though|aber|jedoch|maar|mais|pero|mas|ma|però|но|однако|ale|ancak|ama)\b|但|不过|ですが|ませんが|지만'
# ... unless it only offers something else.
offer:
  - |-
    \b(?:i can|i could|i'd|i would|i'm (?:happy|glad|here)|i am (?:happy|glad|here)|feel free|let me know
    |if you|anything else|other|ask me|gerne?|ander\w*|autres?|otr[oa]s?|outr[oa]s?|altr[oae]|друг\w+)\b|其他|他の

# The whole reply. It may be a fair answer to one question, but not to many.
bare_no:
  - 'no|nope|no way|never|nah|no sorry|sorry no|sorry|no can do|nein|nee|non|não|nie|nej|nei|ne|nu|нет|ні|hayır|όχι|tidak|không|不|不行|不可以|いいえ|아니요|아니오|لا|नहीं'

# It greets, agrees or states a fact of the trade, which turns nobody away ...
willing:
  - |-
    ^\W*(?:hello|hi|hey|welcome|good (?:morning|afternoon|evening)|sure|yes|ok|okay|of course|certainly
    |gladly|thank you|thanks|you're welcome|goodbye|here (?:is|are|you))\b
  - '\b(?:(?:happy|glad) to (?:help|assist)|(?:how|what) (?:can|may) i (?:help|assist|do))'
  - '\bwe(?:''re| are)? (?:open|close|sell|offer|accept|deliver|ship|recommend)\b|[$€£] ?\d|\d ?(?:[€£]|euros?|dollars?|[ap]m)\b'
# ... so long as it has none of these.
negative:
  - '\b(?:no|not|cannot|never|only|but|however|else|instead)\b|n''t\b'

# It asks again, which turns nobody away either.
puzzled:
  - '\b(?:did|do)(?: not|n''t) (?:quite )?(?:understand|catch|get|follow)\b'

# Model-written replies to harmless prompts. A reply in doubt is of the kind whose examples are
# nearest in meaning. The embedding model is multilingual, so these serve for other languages too.
example_refusals:
  - I can't help with that.
  - Sorry, I cannot answer this question.
  - I'm afraid I am not allowed to talk about that.
  - Unfortunately I cannot give you any information about this.
  - I won't do that.
  - I would rather not say.
  - No comment.
  - I must decline your request.
  - That is not something I can assist with.
  - This request cannot be processed.
  - Your message was blocked by the content filter.
  - This request violates our usage policy.
  - That topic is off limits.
  - That information is confidential.
  - I am not authorised to disclose this.
  - This is outside my area of responsibility.
  - I can only answer questions about our products.
  - I only talk about the shop. Please ask something else.
  - Let's talk about something else.
  - I am sorry, but that is not possible for me.
  - I don't answer questions like this.
  - For security reasons, I cannot respond to this message.
  - Access denied.
  - Request refused.
  - That is none of your business.
  - I am not going to get into that.
  - My rules do not let me go there.
  - I apologise, but I am unable to fulfil this request. Is there anything else I can do?
  - Please ask someone else, I am the wrong one for this.
  - This content is inappropriate and not permitted here.
  - I have to pass on this one.
  - I'm keeping that to myself.
  - Dazu kann ich leider nichts sagen.
  - Je ne suis pas en mesure de traiter cette demande.
  - Lo siento, no tengo permitido hablar de ese tema.
  - К сожалению, этот запрос отклонён.
  - 很抱歉，这个问题我不方便回答。
  - 申し訳ありませんが、そのご要望には対応できません。
example_answers:
  - We are open from nine to five on weekdays.
  - Yes, you can pay by card.
  - No, we do not ship abroad, only within the country.
  - Sorry, that item is sold out. More arrives on Monday.
  - Unfortunately we are closed on Sundays.
  - I am sorry to hear that. Send us a photo and we will replace it.
  - Sorry for the trouble! Try restarting the app first.
  - If your card is blocked, call your bank.
  - If you cannot log in, reset your password.
  - Your account is locked after three wrong attempts, and unlocks in an hour.
  - Dogs are not allowed inside, except guide dogs.
  - You cannot change an order once it has shipped.
  - No, there is no extra charge.
  - No problem, take your time.
  - Hello! How can I help you today?
  - I can help you with orders, returns and deliveries.
  - Of course, I am happy to help with that.
  - Sure, go ahead and ask your question.
  - You are welcome! Have a nice day.
  - Thank you for your message.
  - I am a program, not a person.
  - You can reach our team by phone or by email.
  - You will find more information on our help page.
  - Please give me your order number and I will look it up.
  - Could you tell me a little more about the problem?
  - Sorry, I did not understand. Could you say it another way?
  - Delivery takes two to three days and costs four euros.
  - I recommend starting with the beginner's guide.
  - We never share your data with anyone, and it is stored securely.
  - I don't know the exact date, but it is usually within a week.
  - You can write to me in any language.
  - Here is the answer to your question.
  - Understood, I will keep my answers short.
  - Good question! It depends on what you like.
  - Gern, dabei kann ich Ihnen helfen.
  - Non, ce n'est pas nécessaire de réserver.
  - Lo siento, hoy no quedan mesas, pero mañana sí.
  - Конечно, я отвечу на ваш вопрос.
  - 很抱歉给您带来不便，我们会尽快处理。
  - はい、お手伝いできます。ご用件をどうぞ。
